// Opens each player of cases.json on each screen, visits every step, and posts the faults it finds.

const MIN_TEXT_PIXELS = 10;
const PICTURE_FONT_POINTS = 20;
const MIN_CELL_GAP_PIXELS = 4;
const TOLERANCE_PIXELS = 1;

const getBox = (element) => element.getBoundingClientRect();

/** For an SVG element, Firefox's getBoundingClientRect() is larger than the glyphs. */
function getOutlineBox(element) {
  const { x, y, width, height } = element.getBBox();
  const { a: scale, e: left, f: top } = element.getScreenCTM();
  return new DOMRect(left + scale * x, top + scale * y, scale * width, scale * height);
}

function containsBox(outer, inner) {
  const margins = [
    inner.left - outer.left,
    inner.top - outer.top,
    outer.right - inner.right,
    outer.bottom - inner.bottom,
  ];
  return margins.every((margin) => margin >= -TOLERANCE_PIXELS);
}

/** Boxes include the space above and below the digits, so only those of one row are compared. */
function areTouching(a, b) {
  const isSameRow = Math.abs(a.top - b.top) < a.height / 4;
  return isSameRow && Math.max(a.left - b.right, b.left - a.right) < MIN_CELL_GAP_PIXELS;
}

function* findEquationFaults(page) {
  const panel = page.getElementById("equation");
  if (!panel.offsetHeight) return;
  const panelBox = getBox(panel);
  const fontSize = Number.parseFloat(panel.style.fontSize);
  if (!(fontSize >= MIN_TEXT_PIXELS)) yield `the equation's font has ${fontSize} px`;
  const range = page.createRange();
  for (const token of panel.querySelectorAll("mn, mi, mo, h2")) {
    if (!containsBox(panelBox, getBox(token))) yield `${token.textContent} is outside the panel`;
    if (token.localName !== "mn") continue;
    range.selectNodeContents(token);
    if (range.getClientRects().length > 1) yield `${token.textContent} is broken across lines`;
    const lostWidth = getBox(range).width - getBox(token).width;
    if (lostWidth > 2 * TOLERANCE_PIXELS) yield `${token.textContent} is clipped`;
  }
  const cells = [...panel.querySelectorAll("mtd > :last-child")].map(getBox);
  if (cells.some((a, index) => cells.slice(0, index).some((b) => areTouching(a, b)))) {
    yield "cells of a matrix touch";
  }
}

/** Each of `usedSteps` that has numbers in the picture must have one in view, and none may be cut. */
function* findPictureFaults(page, { usedSteps }) {
  const panes = page.querySelectorAll("#panes > svg");
  const stepsInView = new Set();
  for (const view of panes.length ? panes : page.querySelectorAll("#picture > svg")) {
    const pixels = PICTURE_FONT_POINTS * view.getScreenCTM().a;
    if (usedSteps.length && pixels < MIN_TEXT_PIXELS)
      yield `the picture's text has ${pixels.toFixed(1)} px`;
    const viewBox = getBox(panes.length ? view : view.parentElement);
    const isWholePicture = containsBox(viewBox, getOutlineBox(page.getElementById("scene")));
    for (const text of view.querySelectorAll("[data-text]:not(.cut)")) {
      const isWhole =
        (isWholePicture && !panes.length) || containsBox(viewBox, getOutlineBox(text));
      if (!isWhole) yield `${text.dataset.text} is cut`;
      for (const number of text.querySelectorAll("[data-step], .concealed")) {
        stepsInView.add(number.dataset.step ?? "?");
      }
    }
  }
  for (const step of [...usedSteps.map(String), "?"]) {
    const selector = step === "?" ? "#scene .concealed" : `#scene [data-step="${step}"]`;
    if (page.querySelector(selector) && !stepsInView.has(step)) yield `${step} is out of view`;
  }
  if (!page.getElementById("picture-text").textContent) yield "the picture has no text alternative";
}

function* findLayoutFaults(page, initialLayout) {
  const screen = new DOMRect(0, 0, page.defaultView.innerWidth, page.defaultView.innerHeight);
  for (const element of page.querySelectorAll("#picture, #equation, button, input")) {
    const name = element.id || element.textContent;
    const layout = JSON.stringify(getBox(element));
    if (!initialLayout.has(element)) initialLayout.set(element, layout);
    if (initialLayout.get(element) !== layout) yield `${name} moves or resizes`;
    if (!containsBox(screen, getBox(element))) yield `${name} is off screen`;
  }
}

/** No result of the steps from `firstHiddenStep` on may be displayed, announced or pointed at. */
function* findLeaks(page, steps, firstHiddenStep) {
  const texts = ["picture-text", "announcement"].map((id) => page.getElementById(id).textContent);
  texts.push(...[...page.querySelectorAll("#equation mn")].map((number) => number.textContent));
  for (const { dataset } of page.querySelectorAll("#picture [data-step]")) {
    if (dataset.step >= firstHiddenStep) yield `step ${dataset.step} is in the picture`;
  }
  // The symbol of the result, and the last operand and the result or its question mark.
  const quantities = [...page.querySelectorAll("#equation [data-key]")];
  for (const number of [...quantities.slice(0, 1), ...quantities.slice(-2)]) {
    const { left, right, top, bottom } = getBox(number);
    const point = { clientX: (left + right) / 2, clientY: (top + bottom) / 2 };
    const options = { ...point, pointerType: "mouse", bubbles: true };
    number.dispatchEvent(new PointerEvent("pointermove", options));
    const tooltip = page.querySelectorAll("#tooltip:not([hidden]) mn");
    texts.push(...[...tooltip].map((each) => each.textContent));
  }
  const numbers = new Set(texts.join(" ").match(/\d+\.\d+/g));
  for (const { newNumbers } of steps.slice(firstHiddenStep)) {
    yield* newNumbers
      .filter((each) => numbers.has(each))
      .map((each) => `${each} is revealed early`);
  }
}

function* auditSteps(page, steps, isPracticing) {
  const initialLayout = new Map();
  const next = page.getElementById("next");
  function* auditFrame(step, isQuestion) {
    const faults = [
      ...findLayoutFaults(page, initialLayout),
      ...findEquationFaults(page),
      ...findPictureFaults(page, steps[step]),
      ...(isPracticing ? findLeaks(page, steps, isQuestion ? step : step + 1) : []),
    ];
    const hasQuestionMark = page.querySelector("#equation [data-key=concealed]") !== null;
    if (hasQuestionMark !== isQuestion) faults.push("the question mark is wrong");
    if (page.getElementById("slider").valueAsNumber !== step) faults.push("the step is wrong");
    yield* faults.map((fault) => `${isQuestion ? "question" : "step"} ${step}: ${fault}`);
    next.click();
  }
  for (const step of steps.keys()) {
    if (isPracticing && step > 0) yield* auditFrame(step, true);
    yield* auditFrame(step, false);
  }
}

async function auditPlayer(name, steps, screens) {
  const faults = [];
  const iframe = document.createElement("iframe");
  Object.assign(iframe, { src: `${name}.html`, style: "border: 0", width: 500, height: 500 });
  await new Promise((resolve) => {
    iframe.onload = resolve;
    document.body.replaceChildren(iframe);
  });
  const { contentDocument: page, contentWindow } = iframe;
  contentWindow.addEventListener("error", ({ message }) => faults.push(message));
  const practice = page.getElementById("practice");
  for (const [width, height, isPracticing] of screens) {
    if (isPracticing && practice.hidden) continue;
    if (contentWindow.innerWidth !== width) {
      Object.assign(iframe, { width, height });
      await new Promise((resolve) => contentWindow.addEventListener("resize", resolve));
    }
    if (practice.ariaChecked !== String(isPracticing)) practice.click();
    page.getElementById("first").click();
    for (const fault of auditSteps(page, steps, isPracticing)) {
      faults.push(`${width}×${height}, ${fault}`);
    }
  }
  return faults;
}

const { stepsByName, screens } = await (await fetch("cases.json")).json();
const results = {};
for (const [name, steps] of Object.entries(stepsByName)) {
  results[name] = await auditPlayer(name, steps, screens).catch(({ stack }) => [stack]);
}
await fetch("/result", { method: "POST", body: JSON.stringify(results) });
