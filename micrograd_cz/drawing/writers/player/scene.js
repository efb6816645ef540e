/**
 * The picture. A frame is a list of indices into `elementMarkup`. Each variant of the frames has
 * a timeline, which stores a frame as splices of its predecessor.
 */
export class Scene {
  #layer;
  #elements;
  #timelines;
  #framesByVariant = {};

  constructor(layer, elementMarkup, timelines) {
    this.#layer = layer;
    this.#timelines = timelines;
    const template = layer.cloneNode();
    template.innerHTML = elementMarkup.join("");
    this.#elements = [...template.children];
  }

  /** Insert and remove only the elements that differ. Return the text of the picture. */
  showFrame(frameIndex, variant) {
    this.#framesByVariant[variant] ??= applySplices(this.#timelines[variant]);
    const indices = this.#framesByVariant[variant][frameIndex];
    const elements = new Set(indices.map((index) => this.#elements[index]));
    for (const child of [...this.#layer.children]) {
      if (!elements.has(child)) child.remove();
    }
    let nextChild = this.#layer.firstElementChild;
    for (const element of elements) {
      if (element === nextChild) nextChild = element.nextElementSibling;
      else this.#layer.insertBefore(element, nextChild);
    }
    return [...elements].flatMap((element) => element.dataset.text ?? []).join("; ");
  }
}

function applySplices(timeline) {
  const indices = [];
  return timeline.map((splices) => {
    for (const [start, deleteCount, inserted] of splices) {
      indices.splice(start, deleteCount, ...inserted);
    }
    return [...indices];
  });
}
