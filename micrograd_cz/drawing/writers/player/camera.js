const MIN_READABLE_TEXT_PIXELS = 12;
const FOLLOW_TEXT_PIXELS = 15;
const MAX_TEXT_PIXELS = 120;
const FOLLOW_MARGIN_POINTS = 12;
const TRANSITION_MILLISECONDS = 200;

const reducedMotion = matchMedia("(prefers-reduced-motion: reduce)");

export function clamp(value, minimum, maximum) {
  return Math.max(minimum, Math.min(value, maximum));
}

/**
 * Zoom and pan, through the viewBox. A view is a center (x, y) in points and a scale in pixels
 * per point. The mode is "auto" (the whole picture if it is readable, else the active nodes),
 * "fit" (the whole picture) or "manual".
 */
export class Camera {
  mode = "auto";
  #svg;
  #pictureBox;
  #fontSize;
  #view;
  #contextBox = null;
  #focusBoxes = [];
  #animationId = 0;

  constructor(svg, fontSize) {
    this.#svg = svg;
    const { width, height } = svg.viewBox.baseVal;
    this.#pictureBox = { x: 0, y: 0, width, height };
    this.#fontSize = fontSize;
    new ResizeObserver(() => this.#updateView(false)).observe(svg.parentElement);
  }

  /** Keep the boxes of both lists in view; if they do not all fit, prefer the first focus box. */
  followBoxes(focusBoxes, otherBoxes) {
    this.#contextBox = computeBoundingBox([...focusBoxes, ...otherBoxes]);
    this.#focusBoxes = focusBoxes.map((box) => computeBoundingBox([box]));
    this.#updateView(true);
  }

  toggleFit() {
    this.mode = this.mode === "auto" ? "fit" : "auto";
    this.#updateView(true);
  }

  /** Zoom by `factor`, keeping the client point `anchor` (by default the center) fixed. */
  zoomView(factor, anchor) {
    const { x, y, scale } = this.#view;
    const fitScale = this.#computeFitScale();
    const newScale = clamp(scale * factor, fitScale, MAX_TEXT_PIXELS / this.#fontSize);
    const fixed = anchor ? this.#toScenePoint(anchor) : { x, y };
    this.mode = newScale > fitScale ? "manual" : "fit";
    this.#setView({
      x: fixed.x + ((x - fixed.x) * scale) / newScale,
      y: fixed.y + ((y - fixed.y) * scale) / newScale,
      scale: newScale,
    });
  }

  panView(deltaX, deltaY) {
    const { x, y, scale } = this.#view;
    this.#setView({ x: x - deltaX / scale, y: y - deltaY / scale, scale });
  }

  #updateView(isAnimated) {
    const scale = this.#chooseScale();
    const isManual = this.mode === "manual";
    const center = isManual ? this.#view : getCenter(this.#contextBox ?? this.#pictureBox);
    let view = { ...center, scale };
    for (const box of [this.#contextBox, ...this.#focusBoxes.toReversed()]) {
      if (box) view = this.#includeBox(view, box);
    }
    if (isAnimated && this.#view && !reducedMotion.matches) this.#animateView(view);
    else this.#setView(view);
  }

  #chooseScale() {
    const fitScale = this.#computeFitScale();
    const isReadable = fitScale * this.#fontSize >= MIN_READABLE_TEXT_PIXELS;
    if (this.mode === "manual") return Math.max(this.#view.scale, fitScale);
    return this.mode === "fit" || isReadable ? fitScale : FOLLOW_TEXT_PIXELS / this.#fontSize;
  }

  #computeFitScale() {
    const { width, height } = this.#getVisibleSize(1);
    return Math.min(width / this.#pictureBox.width, height / this.#pictureBox.height);
  }

  #getVisibleSize(scale) {
    const { clientWidth, clientHeight } = this.#svg.parentElement;
    return { width: (clientWidth || 1) / scale, height: (clientHeight || 1) / scale };
  }

  #toScenePoint({ x, y }) {
    return new DOMPoint(x, y).matrixTransform(this.#svg.getScreenCTM().inverse());
  }

  /** Return `view` moved by the least distance that shows as much of `box` as fits. */
  #includeBox(view, box) {
    const visible = this.#getVisibleSize(view.scale);
    const { x, y } = getCenter(box);
    const slackX = Math.abs(visible.width - box.width) / 2;
    const slackY = Math.abs(visible.height - box.height) / 2;
    return {
      x: clamp(view.x, x - slackX, x + slackX),
      y: clamp(view.y, y - slackY, y + slackY),
      scale: view.scale,
    };
  }

  #animateView(target) {
    const [start, startTime] = [this.#view, performance.now()];
    const drawAnimationFrame = () => {
      const progress = Math.min((performance.now() - startTime) / TRANSITION_MILLISECONDS, 1);
      const interpolate = (name) => start[name] + progress * (target[name] - start[name]);
      this.#setView({ x: interpolate("x"), y: interpolate("y"), scale: interpolate("scale") });
      if (progress < 1) this.#animationId = requestAnimationFrame(drawAnimationFrame);
    };
    drawAnimationFrame();
  }

  #setView({ x, y, scale }) {
    cancelAnimationFrame(this.#animationId);
    const { width, height } = this.#getVisibleSize(scale);
    const view = {
      x: limitCenter(x, width, this.#pictureBox.width),
      y: limitCenter(y, height, this.#pictureBox.height),
      scale,
    };
    this.#view = view;
    const box = [view.x - width / 2, view.y - height / 2, width, height];
    const viewBox = box.map((value) => value.toFixed(2)).join(" ");
    // Setting the attribute repaints the whole scene, even if the value is the same.
    if (viewBox !== this.#svg.getAttribute("viewBox")) this.#svg.setAttribute("viewBox", viewBox);
  }
}

/** Return the box around [left, top, width, height] boxes, with a margin, or null for none. */
function computeBoundingBox(boxes) {
  if (boxes.length === 0) return null;
  const x = Math.min(...boxes.map(([left]) => left)) - FOLLOW_MARGIN_POINTS;
  const y = Math.min(...boxes.map(([, top]) => top)) - FOLLOW_MARGIN_POINTS;
  const right = Math.max(...boxes.map(([left, , width]) => left + width)) + FOLLOW_MARGIN_POINTS;
  const bottom = Math.max(...boxes.map(([, top, , height]) => top + height)) + FOLLOW_MARGIN_POINTS;
  return { x, y, width: right - x, height: bottom - y };
}

function getCenter({ x, y, width, height }) {
  return { x: x + width / 2, y: y + height / 2 };
}

/** Keep the visible interval inside the picture, or center the picture if it is smaller. */
function limitCenter(center, visibleLength, pictureLength) {
  const slack = Math.max(pictureLength - visibleLength, 0) / 2;
  return clamp(center, pictureLength / 2 - slack, pictureLength / 2 + slack);
}
