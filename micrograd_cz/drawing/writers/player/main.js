import { Camera } from "./camera.js";
import { connectButtonsAndKeys, connectPointer } from "./controls.js";
import { EquationPanel } from "./equation.js";
import { readLocation, writeLocation } from "./location.js";
import { connectNotebook } from "./notebook.js";
import { NumberLinks } from "./numbers.js";
import { Playback } from "./playback.js";
import { Scene } from "./scene.js";

const getElement = (id) => document.getElementById(id);
const data = JSON.parse(getElement("data").textContent);
const joinFragments = (indices) => indices.map((index) => data.fragments[index]).join("");
for (const equation of data.frames.flatMap((frame) => [frame.equation, frame.question])) {
  if (equation) equation.markup = joinFragments(equation.fragments);
}

const scene = new Scene(getElement("scene"), data.elements.map(joinFragments), data.timelines);
const camera = new Camera(document.querySelector("#picture > svg"), scene, data.fontSize);
const equations = data.frames.map((frame) => frame.equation.markup);
const panel = new EquationPanel(getElement("equation"), equations);
const links = new NumberLinks(data.frames, getElement("tooltip"));
const playback = new Playback(data, (isJump) => {
  renderFrame();
  renderControls();
  const state = { step: playback.frame.step, isPracticing: playback.isPracticing };
  writeLocation(state, data.isPracticing, isJump);
});

function renderFrame() {
  const { frame, frameIndex, variant } = playback;
  const equation = variant === "question" ? frame.question : frame.equation;
  getElement("picture-text").textContent = scene.showFrame(frameIndex, variant);
  // A screen reader could not keep up with playback.
  if (playback.primaryAction !== "pause") {
    getElement("announcement").textContent = equation.description;
  }
  panel.showEquation(equation.markup);
  // The start has no step, so a small screen shows what the first step will use.
  const { focusBoxes } = frame.step === 0 ? (data.frames[1] ?? frame) : frame;
  camera.followBoxes(focusBoxes.map((box) => new DOMRect(...box)));
  links.setFrameIndex(frameIndex);
}

function renderControls() {
  const { frame, frameIndex, isPracticing, primaryAction } = playback;
  const counter = `${frame.step} / ${data.frames.at(-1).step}`;
  Object.assign(getElement("slider"), { value: frameIndex, ariaValueText: counter });
  getElement("counter").textContent = counter;
  getElement("play").textContent = data.labels[primaryAction];
  getElement("practice").ariaChecked = isPracticing;
  for (const button of document.querySelectorAll("[data-phase]")) {
    button.ariaCurrent = button.dataset.phase === frame.phase;
  }
}

connectNotebook();
connectButtonsAndKeys(playback, camera);
connectPointer(playback, camera, links);
addEventListener("hashchange", () => playback.restoreState(readLocation(data.isPracticing)));
addEventListener("resize", () => {
  panel.reserveSpace();
  renderFrame();
});
getElement("practice").hidden = !data.frames.some((frame) => frame.question);
getElement("counter").style.minWidth = `${2 * String(data.frames.at(-1).step).length + 2}ch`;
panel.reserveSpace();
playback.restoreState(readLocation(data.isPracticing));
