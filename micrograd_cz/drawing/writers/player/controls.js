import { addGestureListeners } from "./gestures.js";

const ZOOM_FACTOR = 1.4;
const WHEEL_PIXELS_PER_ZOOM = 100;

const COMMANDS_BY_KEY = {
  Home: "first",
  ArrowLeft: "previous",
  ArrowUp: "previous",
  PageUp: "previous",
  " ": "play",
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
    play: () => playback.togglePlay(),
    next: () => playback.goForward(),
    last: () => playback.goToFrame(playback.lastIndex),
    practice: (event) => {
      playback.togglePractice();
      // After a click, Space must reveal the result rather than toggle the switch again.
      if (event.detail > 0) event.currentTarget.blur();
    },
    "zoom-in": () => camera.zoomView(ZOOM_FACTOR),
    "zoom-out": () => camera.zoomView(1 / ZOOM_FACTOR),
    "zoom-fit": () => camera.toggleFit(),
  };
  for (const [id, command] of Object.entries(commands)) {
    document.getElementById(id).addEventListener("click", command);
  }
  for (const button of document.querySelectorAll("[data-phase]")) {
    button.addEventListener("click", () => playback.goToPhase(button.dataset.phase));
  }
  slider.addEventListener("input", () => playback.goToFrame(slider.valueAsNumber));

  addEventListener("keydown", (event) => {
    const { key, target } = event;
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    if (target instanceof HTMLButtonElement && (key === " " || key === "Enter")) return;
    let name = (target === slider ? SLIDER_COMMANDS_BY_KEY : COMMANDS_BY_KEY)[key];
    const isTypingKey = key === " " || key === "Enter" || (!name && key.length === 1);
    if (playback.isConcealed && !playback.isPlaying && isTypingKey) name = "next";
    if (!name) return;
    event.preventDefault();
    commands[name](event);
  });
}

export function connectPointer(playback, camera, links) {
  const picture = document.getElementById("picture");
  const equation = document.getElementById("equation");

  function handleTap(container, point, isTouch) {
    const number = links.findNumber(container, point, isTouch);
    if (playback.isConcealed) playback.goForward();
    else if (number)
      playback.goToFrame(links.getSourceIndex(number), { isJump: true, isRevealed: true });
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
    onSwipe: (direction, isFast) => {
      // A slow drag pans, and so does any drag after the user has zoomed in.
      if (isFast && camera.mode !== "manual") handleSwipe(direction);
    },
    onDrag: (deltaX, deltaY) => camera.panView(deltaX, deltaY),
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
