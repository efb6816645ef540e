// Opens each player of cases.json at each size, visits every step, and posts the faults it finds.

const SIZES = [
  [390, 844],
  [1024, 768],
  [1920, 1080],
];
const MIN_EQUATION_PIXELS = 11;
const TOLERANCE_PIXELS = 1;

const getBox = (element) => element.getBoundingClientRect();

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
  return isSameRow && a.left < b.right + TOLERANCE_PIXELS && b.left < a.right + TOLERANCE_PIXELS;
}

function* findEquationFaults(page) {
  const panel = page.getElementById("equation");
  const panelBox = getBox(panel);
  const fontSize = Number.parseFloat(panel.style.fontSize);
  if (!(fontSize >= MIN_EQUATION_PIXELS)) yield `the equation's font has ${fontSize} px`;
  const range = page.createRange();
  for (const token of panel.querySelectorAll("mn, mi, mo, h2")) {
    if (!containsBox(panelBox, getBox(token))) yield `${token.textContent} is outside the panel`;
    if (token.localName !== "mn") continue;
    range.selectNodeContents(token);
    if (range.getClientRects().length > 1) yield `${token.textContent} is broken across lines`;
    const lostWidth = getBox(range).width - getBox(token).width;
    if (lostWidth > 2 * TOLERANCE_PIXELS) yield `${token.textContent} is clipped`;
  }
  for (const row of panel.querySelectorAll("mtr")) {
    const boxes = [...row.children].map((cell) => getBox(cell.firstElementChild));
    if (boxes.slice(1).some((box, index) => areTouching(box, boxes[index]))) yield "cells touch";
  }
}

/** Each step of `usedSteps` that has numbers in the picture must have one of them in view. */
function* findPictureFaults(page, { usedSteps }) {
  const pictureBox = getBox(page.getElementById("picture"));
  for (const step of usedSteps) {
    const numbers = [...page.querySelectorAll(`#picture [data-step="${step}"]`)];
    const isInView = numbers.some((number) => containsBox(pictureBox, getBox(number)));
    if (numbers.length && !isInView) yield `the result of step ${step} is out of view`;
  }
  if (!page.getElementById("picture-text").textContent) yield "the picture has no text alternative";
}

function* findLayoutFaults(page, initialLayout) {
  const screen = new DOMRect(0, 0, page.defaultView.innerWidth, page.defaultView.innerHeight);
  for (const element of page.querySelectorAll("#picture, #equation, button, input")) {
    const name = element.id || element.textContent;
    const layout = JSON.stringify([getBox(element), element.style.fontSize]);
    if (!initialLayout.has(element)) initialLayout.set(element, layout);
    if (initialLayout.get(element) !== layout) yield `${name} moves or resizes`;
    if (!containsBox(screen, getBox(element))) yield `${name} is off screen`;
  }
}

/** No result of the steps from `firstHiddenStep` on may be displayed, announced or pointed at. */
function* findLeaks(page, steps, firstHiddenStep) {
  const texts = ["picture-text", "announcement"].map((id) => page.getElementById(id).textContent);
  texts.push(...[...page.querySelectorAll("#equation mn")].map((number) => number.textContent));
  for (const number of page.querySelectorAll("#picture [data-step], #equation [data-key]")) {
    if (number.dataset.step >= firstHiddenStep) yield `step ${number.dataset.step} is in the picture`;
    if (!number.matches("#equation *")) continue;
    const { left, right, top, bottom } = getBox(number);
    const point = { clientX: (left + right) / 2, clientY: (top + bottom) / 2 };
    const options = { ...point, pointerType: "mouse", bubbles: true };
    number.dispatchEvent(new PointerEvent("pointermove", options));
    const tooltip = page.querySelectorAll("#tooltip:not([hidden]) mn");
    texts.push(...[...tooltip].map((each) => each.textContent));
  }
  const numbers = new Set(texts.join(" ").match(/\d+\.\d+/g));
  for (const { newNumbers } of steps.slice(firstHiddenStep)) {
    yield* newNumbers.filter((each) => numbers.has(each)).map((each) => `${each} is revealed early`);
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

async function auditPlayer(name, { steps, hasPractice }) {
  const faults = [];
  const iframe = document.createElement("iframe");
  iframe.style.border = "0";
  [iframe.width, iframe.height] = SIZES[0];
  iframe.src = `${name}.html`;
  await new Promise((resolve) => {
    iframe.onload = resolve;
    document.body.replaceChildren(iframe);
  });
  const page = iframe.contentDocument;
  iframe.contentWindow.addEventListener("error", ({ message }) => faults.push(message));
  for (const [index, size] of SIZES.entries()) {
    if (index > 0) {
      [iframe.width, iframe.height] = size;
      await new Promise((resolve) => iframe.contentWindow.addEventListener("resize", resolve));
    }
    for (const isPracticing of hasPractice && index === 0 ? [true, false] : [false]) {
      const practice = page.getElementById("practice");
      if (practice.ariaChecked !== String(isPracticing)) practice.click();
      page.getElementById("first").click();
      for (const fault of auditSteps(page, steps, isPracticing)) {
        faults.push(`${size.join("×")}, ${fault}`);
      }
    }
  }
  return faults;
}

const results = {};
for (const [name, expected] of Object.entries(await (await fetch("cases.json")).json())) {
  results[name] = await auditPlayer(name, expected).catch((error) => [`${error} ${error.stack}`]);
}
await fetch("/result", { method: "POST", body: JSON.stringify(results) });
