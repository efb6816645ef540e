const MEASURED_EQUATION_COUNT = 24;
const MIN_FONT_PIXELS = 11;
const MIN_COMMON_FONT_PIXELS = 16; // only the steps that need a smaller font get one
const FONT_REDUCTION_FACTOR = 0.93;

/** The panel below the picture. Its size is the same at every step. */
export class EquationPanel {
  #panel;
  #longestEquations;
  #fontSize;

  constructor(panel, equations) {
    this.#panel = panel;
    const sorted = equations.toSorted((a, b) => b.length - a.length);
    this.#longestEquations = sorted.slice(0, MEASURED_EQUATION_COUNT);
  }

  /** Size the panel for the longest equations, which its grid lays out on top of each other. */
  reserveSpace() {
    const panel = this.#panel;
    panel.removeAttribute("style");
    const fontSize = Number.parseFloat(getComputedStyle(panel).fontSize);
    const fittedSize = this.#fitEquations(this.#longestEquations, fontSize);
    this.#fontSize = Math.max(fittedSize, MIN_COMMON_FONT_PIXELS);
    panel.style.height = `${panel.offsetHeight + 1}px`;
  }

  showEquation(equation) {
    this.#fitEquations([equation], this.#fontSize);
    this.#panel.classList.toggle("overflowing", this.#isOverflowing);
    this.#panel.scrollTo(0, 0);
  }

  /** Display `equations` in the largest font up to `maxFontSize` that fits, and return its size. */
  #fitEquations(equations, maxFontSize) {
    this.#panel.innerHTML = equations.map((equation) => `<div>${equation}</div>`).join("");
    for (let fontSize = maxFontSize; ; fontSize *= FONT_REDUCTION_FACTOR) {
      this.#panel.style.fontSize = `${fontSize}px`;
      const isSmallest = fontSize * FONT_REDUCTION_FACTOR < MIN_FONT_PIXELS;
      if (isSmallest || !this.#isOverflowing) return fontSize;
    }
  }

  get #isOverflowing() {
    const { scrollWidth, clientWidth, scrollHeight, clientHeight } = this.#panel;
    return scrollWidth > clientWidth || scrollHeight > clientHeight;
  }
}
