import { clamp } from "./geometry.js";

export const CONCEALED_SELECTOR = ".concealed, [data-key=concealed]";
const NUMBER_SELECTOR = `[data-step], [data-key], ${CONCEALED_SELECTOR}`;
const MAX_MISS_PIXELS = { touch: 22, mouse: 3 };
const TOOLTIP_GAP_PIXELS = 8;

/** Links from each number, in the picture or the equation, to the frame that produced it. */
export class NumberLinks {
  #frames;
  #tooltip;
  #frameIndicesByStep;
  #frameIndex = 0;

  constructor(frames, tooltip) {
    this.#frames = frames;
    this.#tooltip = tooltip;
    this.#frameIndicesByStep = new Map(frames.map(({ step }, frameIndex) => [step, frameIndex]));
  }

  setFrameIndex(frameIndex) {
    this.#frameIndex = frameIndex;
    this.showTooltip(null);
  }

  /** Return the index of the frame that produced `number`, or undefined if the player has none. */
  getSourceIndex(number) {
    const { step, key } = number?.dataset ?? {};
    if (step) return this.#frameIndicesByStep.get(Number(step));
    // An operand comes from the latest earlier step that produced its key.
    const pastFrames = this.#frames.slice(0, this.#frameIndex + 1);
    const index = pastFrames.findLastIndex(({ keys }) => keys.includes(key));
    return index < 0 || index === this.#frameIndex ? undefined : index;
  }

  /** Return the number in `container` near `point`, else any text of the picture there, or null. */
  findNumber(container, point, isTouch) {
    const pane = document.elementFromPoint(point.x, point.y)?.closest("svg") ?? container;
    const maxDistance = MAX_MISS_PIXELS[isTouch ? "touch" : "mouse"];
    const find = (selector) => findNearest(pane.querySelectorAll(selector), point, maxDistance);
    return find(NUMBER_SELECTOR) ?? find("[data-text]");
  }

  /** Show the equation that produced `number` beside it. Without one, hide the tooltip. */
  showTooltip(number) {
    const tooltip = this.#tooltip;
    const source = this.#frames[this.getSourceIndex(number)];
    tooltip.hidden = !source;
    if (!source) return;
    tooltip.innerHTML = source.equation.markup;
    const target = number.getBoundingClientRect();
    const { width, height } = tooltip.getBoundingClientRect();
    const maxLeft = innerWidth - width - TOOLTIP_GAP_PIXELS;
    const left = clamp((target.left + target.right - width) / 2, TOOLTIP_GAP_PIXELS, maxLeft);
    // Above the panel, the tooltip leaves the current equation visible.
    const anchor = (number.closest("#equation") ?? number).getBoundingClientRect();
    const topIfAbove = anchor.top - height - TOOLTIP_GAP_PIXELS;
    const top = topIfAbove >= 0 ? topIfAbove : target.bottom + TOOLTIP_GAP_PIXELS;
    tooltip.style.left = `${left}px`;
    tooltip.style.top = `${clamp(top, 0, innerHeight - height)}px`;
  }
}

function findNearest(elements, point, maxDistance) {
  let [nearest, minDistance] = [null, maxDistance];
  for (const element of elements) {
    const { left, right, top, bottom } = element.getBoundingClientRect();
    const deltaX = point.x - clamp(point.x, left, right);
    const distance = Math.hypot(deltaX, point.y - clamp(point.y, top, bottom));
    if (distance < minDistance) [nearest, minDistance] = [element, distance];
  }
  return nearest;
}
