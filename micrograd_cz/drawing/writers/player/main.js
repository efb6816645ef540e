import { Camera } from "./camera.js";
import { connectButtonsAndKeys, connectPointer } from "./controls.js";
import { readStepFromLocation, writeStepToLocation } from "./location.js";
import { NumberLinks } from "./numbers.js";
import { Playback } from "./playback.js";
import { Scene } from "./scene.js";
import { followNotebookTheme } from "./theme.js";

const MEASURED_EQUATION_COUNT = 8;

const data = JSON.parse(document.getElementById("data").textContent);
for (const frame of data.frames) {
  frame.equation = frame.fragmentIndices.map((index) => data.fragments[index]).join("");
}
const svg = document.querySelector("#picture > svg");
const equation = document.getElementById("equation");
const scene = new Scene(svg, data.tags, data.frames);
const camera = new Camera(svg, data.fontSize);
const links = new NumberLinks(data.frames, document.getElementById("tooltip"));
const playback = new Playback(data, (isJump) => {
  renderFrame();
  renderControls();
  writeStepToLocation(playback.frame.step, isJump);
});

function renderFrame() {
  const { frame, frameIndex, isConcealed } = playback;
  scene.showFrame(frameIndex);
  showEquation(frame);
  scene.concealSpans(isConcealed ? [...svg.querySelectorAll(`[data-step="${frame.step}"]`)] : []);
  if (isConcealed) concealEquationResults(frame.keys);
  links.linkNumbers(frameIndex);
  // The start has no active node, so a small screen shows the first nodes that will be active.
  const target = data.frames.slice(frameIndex).find((each) => each.highlightBoxes.length) ?? frame;
  camera.followBoxes(target.resultBoxes, target.highlightBoxes);
}

/** The panel keeps the greatest height that it has had, so that the picture stays still. */
function showEquation(frame) {
  equation.innerHTML = frame.equation;
  const { offsetHeight, scrollWidth, clientWidth } = equation;
  equation.classList.toggle("overflowing", scrollWidth > clientWidth);
  equation.style.setProperty("--reserved-height", `${offsetHeight}px`);
}

/** Conceal the numbers of `keys`, also where a later line uses them, but not their symbols. */
function concealEquationResults(keys) {
  for (const number of equation.querySelectorAll("[data-key]:not(:has(mi))")) {
    if (!keys.includes(number.dataset.key)) continue;
    number.classList.add("concealed");
    number.ariaHidden = "true";
  }
}

function renderControls() {
  const { frame, frameIndex, isConcealed, isPlaying, isPracticing } = playback;
  const counter = `${frame.step} / ${data.frames.at(-1).step}`;
  const slider = document.getElementById("slider");
  slider.value = frameIndex;
  slider.ariaValueText = counter;
  document.getElementById("counter").textContent = counter;
  document.getElementById("play").textContent = isPlaying ? data.labels.pause : data.labels.play;
  document.getElementById("practice").ariaChecked = isPracticing;
  for (const button of document.querySelectorAll("[data-phase]")) {
    button.ariaCurrent = button.dataset.phase === frame.phase;
  }
  const announcement = isConcealed ? `${counter}: ${data.labels.concealed}` : frame.description;
  document.getElementById("announcement").textContent = announcement;
}

function reserveEquationHeight() {
  const longestFrames = data.frames.toSorted((a, b) => b.equation.length - a.equation.length);
  equation.style.removeProperty("--reserved-height");
  longestFrames.slice(0, MEASURED_EQUATION_COUNT).forEach(showEquation);
}

followNotebookTheme();
connectButtonsAndKeys(playback, camera);
connectPointer(playback, camera, links);
addEventListener("hashchange", () => playback.goToStep(readStepFromLocation()));
addEventListener("resize", () => {
  reserveEquationHeight();
  renderFrame();
});
reserveEquationHeight();
playback.goToStep(readStepFromLocation());
