import { clamp } from "./camera.js";

const NUMBER_SELECTOR = "#picture [data-step], #equation [data-key]";
const TOUCH_TARGET_PIXELS = 44;
const TOOLTIP_GAP_PIXELS = 8;

/** Links from each number, in the picture or the equation, to the frame that produced it. */
export class NumberLinks {
  #frames;
  #tooltip;
  #frameIndicesByStep;
  #sourceIndices = new Map();

  constructor(frames, tooltip) {
    this.#frames = frames;
    this.#tooltip = tooltip;
    this.#frameIndicesByStep = new Map(frames.map(({ step }, frameIndex) => [step, frameIndex]));
  }

  /** Link each number that is displayed in the frame `frameIndex`, unless it is concealed. */
  linkNumbers(frameIndex) {
    this.showTooltip(null);
    this.#sourceIndices.clear();
    for (const number of document.querySelectorAll(NUMBER_SELECTOR)) {
      const sourceIndex = number.closest(".concealed") ? -1 : this.#findSource(number, frameIndex);
      number.classList.toggle("linked", sourceIndex >= 0);
      if (sourceIndex >= 0) this.#sourceIndices.set(number, sourceIndex);
    }
  }

  /** Return the index of the frame that produced `number`, or -1 if the player has none. */
  #findSource(number, frameIndex) {
    const { step, key } = number.dataset;
    if (step) return this.#frameIndicesByStep.get(Number(step)) ?? -1;
    // An operand comes from the latest earlier step that produced its key.
    if (this.#frames[frameIndex].keys.includes(key)) return -1;
    return this.#frames.findLastIndex(
      ({ keys }, index) => index < frameIndex && keys.includes(key),
    );
  }

  getSourceIndex(number) {
    return this.#sourceIndices.get(number);
  }

  /** Return the linked number in `container` at `point`. A touch may miss it by a margin. */
  findNumber(container, point, isTouch) {
    const hit = document.elementFromPoint(point.x, point.y)?.closest(NUMBER_SELECTOR);
    if (hit || !isTouch) return this.#sourceIndices.has(hit) ? hit : null;
    let [nearest, minDistance] = [null, TOUCH_TARGET_PIXELS / 2];
    for (const number of container.querySelectorAll(".linked")) {
      const { left, right, top, bottom } = number.getBoundingClientRect();
      const deltaX = point.x - clamp(point.x, left, right);
      const distance = Math.hypot(deltaX, point.y - clamp(point.y, top, bottom));
      if (distance < minDistance) [nearest, minDistance] = [number, distance];
    }
    return nearest;
  }

  /** Show the equation that produced `number` beside it, or hide the tooltip for null. */
  showTooltip(number) {
    const tooltip = this.#tooltip;
    tooltip.hidden = !number;
    if (!number) return;
    tooltip.innerHTML = this.#frames[this.getSourceIndex(number)].equation;
    const target = number.getBoundingClientRect();
    const { width, height } = tooltip.getBoundingClientRect();
    const maxLeft = innerWidth - width - TOOLTIP_GAP_PIXELS;
    const left = clamp((target.left + target.right - width) / 2, TOOLTIP_GAP_PIXELS, maxLeft);
    // Above the panel, the tooltip leaves the current equation visible.
    const { top } = (number.closest("#equation") ?? number).getBoundingClientRect();
    const topIfAbove = top - height - TOOLTIP_GAP_PIXELS;
    tooltip.style.left = `${left}px`;
    tooltip.style.top = `${topIfAbove >= 0 ? topIfAbove : target.bottom + TOOLTIP_GAP_PIXELS}px`;
  }
}
