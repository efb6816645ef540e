const MIN_READABLE_TEXT_PIXELS = 12;
const MAX_FOLLOW_TEXT_PIXELS = 18;
const MAX_TEXT_PIXELS = 120;
const TRANSITION_MILLISECONDS = 200;

const reducedMotion = matchMedia("(prefers-reduced-motion: reduce)");

export function clamp(value, minimum, maximum) {
  return Math.max(minimum, Math.min(value, maximum));
}

/**
 * Zoom and pan, through the viewBox. A view is a center (x, y) in points and a scale in pixels
 * per point. The mode is "auto" (the whole picture if it is readable, else the focus box),
 * "fit" (the whole picture) or "manual". A box is a center, a width and a height, in points.
 */
export class Camera {
  #mode = "auto";
  #svg;
  #pictureBox;
  #fontSize;
  #view;
  #focusBox;
  #animationId = 0;

  constructor(svg, fontSize) {
    this.#svg = svg;
    const { width, height } = svg.viewBox.baseVal;
    this.#pictureBox = { x: width / 2, y: height / 2, width, height };
    this.#focusBox = this.#pictureBox;
    this.#fontSize = fontSize;
    new ResizeObserver(() => this.#updateView(false)).observe(svg.parentElement);
  }

  get canPanHorizontally() {
    return this.#getVisibleSize(this.#view.scale).width < this.#pictureBox.width - 1;
  }

  /** Keep `box` in view, or the whole picture for null. */
  followBox(box) {
    this.#focusBox = box ?? this.#pictureBox;
    this.#updateView(true);
  }

  toggleFit() {
    this.#mode = this.#mode === "auto" ? "fit" : "auto";
    this.#updateView(true);
  }

  /** Zoom by `factor`, keeping the client point `anchor` (by default the center) fixed. */
  zoomView(factor, anchor) {
    const { x, y, scale } = this.#view;
    const fitScale = this.#computeFitScale(this.#pictureBox);
    const newScale = clamp(scale * factor, fitScale, MAX_TEXT_PIXELS / this.#fontSize);
    const fixed = anchor ? this.#toScenePoint(anchor) : { x, y };
    this.#mode = newScale > fitScale ? "manual" : "fit";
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
    const center = this.#mode === "manual" ? this.#view : this.#focusBox;
    const view = this.#includeBox({ ...center, scale: this.#chooseScale() }, this.#focusBox);
    if (isAnimated && this.#view && !reducedMotion.matches) this.#animateView(view);
    else this.#setView(view);
  }

  #chooseScale() {
    const fitScale = this.#computeFitScale(this.#pictureBox);
    if (this.#mode === "manual") return Math.max(this.#view.scale, fitScale);
    const isReadable = fitScale * this.#fontSize >= MIN_READABLE_TEXT_PIXELS;
    if (this.#mode === "fit" || isReadable) return fitScale;
    const maxScale = MAX_FOLLOW_TEXT_PIXELS / this.#fontSize;
    return clamp(this.#computeFitScale(this.#focusBox), fitScale, maxScale);
  }

  #computeFitScale(box) {
    const { width, height } = this.#getVisibleSize(1);
    return Math.min(width / box.width, height / box.height);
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
    const slackX = Math.abs(visible.width - box.width) / 2;
    const slackY = Math.abs(visible.height - box.height) / 2;
    return {
      x: clamp(view.x, box.x - slackX, box.x + slackX),
      y: clamp(view.y, box.y - slackY, box.y + slackY),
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

/** Keep the visible interval inside the picture, or center the picture if it is smaller. */
function limitCenter(center, visibleLength, pictureLength) {
  const slack = Math.max(pictureLength - visibleLength, 0) / 2;
  return clamp(center, pictureLength / 2 - slack, pictureLength / 2 + slack);
}
