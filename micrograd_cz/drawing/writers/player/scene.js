const MASK_PADDING_POINTS = 2;

/** The SVG scene. A frame is a list of indices into `tags`, stored as splices of its predecessor. */
export class Scene {
  #svg;
  #elements;
  #tagIndicesByFrame = [];
  #masks = [];

  constructor(svg, tags, frames) {
    this.#svg = svg;
    const template = svg.cloneNode();
    template.innerHTML = tags.join("");
    this.#elements = [...template.children];
    const tagIndices = [];
    for (const { splices } of frames) {
      for (const [start, deleteCount, inserted] of splices) {
        tagIndices.splice(start, deleteCount, ...inserted);
      }
      this.#tagIndicesByFrame.push([...tagIndices]);
    }
  }

  /** Insert and remove only the elements that differ in the frame `frameIndex`. */
  showFrame(frameIndex) {
    const elements = new Set(this.#tagIndicesByFrame[frameIndex].map((i) => this.#elements[i]));
    for (const child of [...this.#svg.children]) {
      if (!elements.has(child)) child.remove();
    }
    let nextChild = this.#svg.firstElementChild;
    for (const element of elements) {
      if (element === nextChild) nextChild = element.nextElementSibling;
      else this.#svg.insertBefore(element, nextChild);
    }
  }

  /** Replace each of `spans` with a rectangle, and restore the spans that were concealed before. */
  concealSpans(spans) {
    for (const [span, mask] of this.#masks) {
      span.classList.remove("concealed");
      mask.remove();
    }
    const boxes = spans.map(measureSpan);
    this.#masks = spans.map((span, index) => {
      const mask = document.createElementNS(span.namespaceURI, "rect");
      for (const [name, value] of Object.entries(boxes[index])) mask.setAttribute(name, value);
      mask.classList.add("mask");
      span.classList.add("concealed");
      this.#svg.append(mask);
      return [span, mask];
    });
  }
}

/** Return the box of `span` in points. In Safari, getBBox() returns that of the whole line. */
function measureSpan(span) {
  if (span.getNumberOfChars() === 0) return {};
  const { x, y, height } = span.getExtentOfChar(0);
  const width = span.getComputedTextLength() + 2 * MASK_PADDING_POINTS;
  return { x: x - MASK_PADDING_POINTS, y, width, height };
}
