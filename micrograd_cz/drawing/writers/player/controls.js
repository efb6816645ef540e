import { addGestureListeners } from "./gestures.js";
import { CONCEALED_SELECTOR } from "./numbers.js";

const ZOOM_FACTOR = 1.4;
const WHEEL_PIXELS_PER_ZOOM = 100;

const COMMANDS_BY_KEY = {
  Home: "first",
  ArrowLeft: "previous",
  ArrowUp: "previous",
  PageUp: "previous",
  " ": "play",
  Enter: "play",
  ArrowRight: "next",
  ArrowDown: "next",
  PageDown: "next",
  End: "last",
  "+": "zoom-in",
  "=": "zoom-in",
  "-": "zoom-out",
  0: "zoom-fit",
};
const SLIDER_COMMANDS_BY_KEY = { ...COMMANDS_BY_KEY, ArrowUp: "next", ArrowDown: "previous" };

export function connectButtonsAndKeys(playback, camera) {
  const slider = document.getElementById("slider");
  const commands = {
    first: () => playback.goToFrame(0),
    previous: () => playback.goBackward(),
    play: () => playback.runPrimaryAction(),
    next: () => playback.goForward(),
    last: () => playback.goToFrame(playback.lastIndex),
    practice: () => playback.togglePractice(),
    "zoom-in": () => camera.zoomView(ZOOM_FACTOR),
    "zoom-out": () => camera.zoomView(1 / ZOOM_FACTOR),
    "zoom-fit": () => camera.toggleFit(),
  };
  for (const button of document.querySelectorAll("button")) {
    button.addEventListener("click", (event) => {
      if (button.dataset.phase) playback.goToPhase(button.dataset.phase);
      else commands[button.id]();
      // After a click with a pointer, Space must play or reveal, and not press the button again.
      if (event.detail > 0) button.blur();
    });
  }
  slider.addEventListener("input", () => playback.goToFrame(slider.valueAsNumber));

  addEventListener("keydown", (event) => {
    const { key, target } = event;
    const name = (target === slider ? SLIDER_COMMANDS_BY_KEY : COMMANDS_BY_KEY)[key];
    if (!name || event.altKey || event.ctrlKey || event.metaKey) return;
    if (name === "play" && target instanceof HTMLButtonElement) return;
    event.preventDefault();
    if (!(name === "play" && event.repeat)) commands[name]();
  });
}

export function connectPointer(playback, camera, links) {
  const picture = document.getElementById("picture");
  const equation = document.getElementById("equation");

  function handleTap(container, point, isTouch) {
    const number = links.findNumber(container, point, isTouch);
    const sourceIndex = links.getSourceIndex(number);
    const isOperand = number !== null && !number.matches(CONCEALED_SELECTOR);
    if (sourceIndex !== undefined) playback.goToSource(sourceIndex);
    else if (playback.variant === "question" && !isOperand) playback.goForward();
  }

  function handleSwipe(direction) {
    if (direction > 0) playback.goForward();
    else playback.goBackward();
  }

  addGestureListeners(equation, {
    onTap: (point, isTouch) => handleTap(equation, point, isTouch),
    onSwipe: handleSwipe,
  });
  addGestureListeners(picture, {
    onTap: (point, isTouch) => handleTap(picture, point, isTouch),
    onSwipe: (direction, isFlick) => {
      if (isFlick || !camera.canPanHorizontally) handleSwipe(direction);
    },
    onDrag: (deltaX, deltaY, mayBeFlick) => {
      if (!(mayBeFlick && camera.isFolded)) camera.panView(deltaX, deltaY);
    },
    onPinch: (factor, center) => camera.zoomView(factor, center),
  });

  for (const container of [picture, equation]) {
    container.addEventListener("pointermove", (event) => {
      if (event.pointerType !== "mouse" || event.buttons) return;
      links.showTooltip(links.findNumber(container, event, false));
    });
    container.addEventListener("pointerleave", () => links.showTooltip(null));
  }

  const handleWheel = (event) => {
    if (window !== top && !event.ctrlKey) return; // the wheel scrolls the surrounding notebook
    event.preventDefault();
    camera.zoomView(ZOOM_FACTOR ** (-event.deltaY / WHEEL_PIXELS_PER_ZOOM), event);
  };
  picture.addEventListener("wheel", handleWheel, { passive: false });
}
