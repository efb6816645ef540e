import { containsBox, intersectsBox } from "./geometry.js";

/**
 * The picture. A frame is a list of indices into `elementMarkup`. Each variant of the frames has
 * a timeline, which stores a frame as splices of its predecessor.
 */
export class Scene {
  #layer;
  #elements;
  #timelines;
  #framesByVariant = {};
  #boxes = new Map();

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

  /** Hide each text that `box` would cut, since a part of a number reads as another number. */
  hideCutText(box) {
    const texts = [...this.#layer.querySelectorAll("[data-text]")];
    const areCut = texts.map((text) => box !== null && !containsBox(box, this.#getBox(text)));
    for (const [index, text] of texts.entries()) text.classList.toggle("cut", areCut[index]);
  }

  /** Return an <svg> with copies of the shapes that intersect `box`, and of the text inside it. */
  copyRegion(box) {
    const svg = document.createElementNS(this.#layer.namespaceURI, "svg");
    svg.setAttribute("viewBox", `${box.x} ${box.y} ${box.width} ${box.height}`);
    for (const element of this.#layer.children) {
      const isVisible = "text" in element.dataset ? containsBox : intersectsBox;
      if (!isVisible(box, this.#getBox(element))) continue;
      svg.appendChild(element.cloneNode(true)).classList.remove("cut");
    }
    return svg;
  }

  #getBox(element) {
    if (!this.#boxes.has(element)) this.#boxes.set(element, DOMRect.fromRect(element.getBBox()));
    return this.#boxes.get(element);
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
