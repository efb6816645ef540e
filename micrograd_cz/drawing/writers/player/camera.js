import { FoldedView } from "./folding.js";
import { clamp, encloseBoxes, getCenter } from "./geometry.js";

// Sizes of the picture's text.
const MIN_READABLE_PIXELS = 12; // below it, the view follows the step
const MIN_UNFOLDED_PIXELS = 14;
const MAX_FOLLOW_PIXELS = 18;
const MAX_ZOOM_PIXELS = 120;
const TRANSITION_MILLISECONDS = 200;

const reducedMotion = matchMedia("(prefers-reduced-motion: reduce)");

/**
 * Zoom and pan, through the viewBox. A view is a center (x, y) in points and a scale in pixels
 * per point. The mode is "auto" (the whole picture if it is readable, else the focus boxes),
 * "fit" (the whole picture) or "manual".
 */
export class Camera {
  #mode = "auto";
  #svg;
  #scene;
  #foldedView;
  #pictureBox;
  #fontSize;
  #view;
  #focusBoxes = [];
  #animationId = 0;

  constructor(svg, scene, fontSize) {
    this.#svg = svg;
    this.#scene = scene;
    this.#foldedView = new FoldedView(document.getElementById("panes"), scene);
    this.#pictureBox = DOMRect.fromRect(svg.viewBox.baseVal);
    this.#fontSize = fontSize;
  }

  get canPanHorizontally() {
    return this.isFolded || this.#getVisibleBox(this.#view).width < this.#pictureBox.width - 1;
  }

  get isFolded() {
    return this.#foldedView.isShown;
  }

  /** Keep `boxes` in view, or the whole picture if there are none. */
  followBoxes(boxes) {
    this.#focusBoxes = boxes;
    const focusBox = boxes.length ? encloseBoxes(boxes) : this.#pictureBox;
    const scale = this.#chooseScale(focusBox);
    const center = this.#mode === "manual" ? this.#view : getCenter(focusBox);
    const view = this.#limitView(this.#includeBox({ ...center, scale }, focusBox));

    const isFollowing = this.#mode === "auto" && !this.#isPictureReadable && boxes.length > 0;
    const wasFolded = this.isFolded;
    this.#foldedView.hide();
    if (isFollowing && scale * this.#fontSize < MIN_UNFOLDED_PIXELS) {
      this.#foldedView.showBoxes(boxes, scale, MAX_FOLLOW_PIXELS / this.#fontSize);
    }
    this.#scene.hideCutText(isFollowing ? this.#getVisibleBox(view) : null);
    const isAnimated = this.#view && !wasFolded && !this.isFolded && !reducedMotion.matches;
    if (isAnimated) this.#animateView(view);
    else this.#setView(view);
  }

  toggleFit() {
    this.#mode = this.#mode === "auto" ? "fit" : "auto";
    this.followBoxes(this.#focusBoxes);
  }

  /** Zoom by `factor`, keeping the client point `anchor` (by default the center) fixed. */
  zoomView(factor, anchor) {
    const { x, y, scale } = this.#view;
    const fitScale = this.#computeFitScale(this.#pictureBox);
    const newScale = clamp(scale * factor, fitScale, MAX_ZOOM_PIXELS / this.#fontSize);
    const fixed = anchor ? this.#toScenePoint(anchor) : { x, y };
    this.#mode = newScale > fitScale ? "manual" : "fit";
    this.#setUserView({
      x: fixed.x + ((x - fixed.x) * scale) / newScale,
      y: fixed.y + ((y - fixed.y) * scale) / newScale,
      scale: newScale,
    });
  }

  panView(deltaX, deltaY) {
    const { x, y, scale } = this.#view;
    this.#setUserView({ x: x - deltaX / scale, y: y - deltaY / scale, scale });
  }

  #setUserView(view) {
    this.#foldedView.hide();
    this.#scene.hideCutText(null);
    this.#setView(this.#limitView(view));
  }

  get #isPictureReadable() {
    return this.#computeFitScale(this.#pictureBox) * this.#fontSize >= MIN_READABLE_PIXELS;
  }

  #chooseScale(focusBox) {
    const fitScale = this.#computeFitScale(this.#pictureBox);
    if (this.#mode === "manual") return Math.max(this.#view.scale, fitScale);
    if (this.#mode === "fit" || this.#isPictureReadable) return fitScale;
    return clamp(this.#computeFitScale(focusBox), fitScale, MAX_FOLLOW_PIXELS / this.#fontSize);
  }

  #computeFitScale(box) {
    const { width, height } = this.#getVisibleBox({ x: 0, y: 0, scale: 1 });
    return Math.min(width / box.width, height / box.height);
  }

  #getVisibleBox({ x, y, scale }) {
    const { clientWidth, clientHeight } = this.#svg.parentElement;
    const [width, height] = [(clientWidth || 1) / scale, (clientHeight || 1) / scale];
    return new DOMRect(x - width / 2, y - height / 2, width, height);
  }

  #toScenePoint({ x, y }) {
    return new DOMPoint(x, y).matrixTransform(this.#svg.getScreenCTM().inverse());
  }

  /** Return `view` moved by the least distance that shows as much of `box` as fits. */
  #includeBox(view, box) {
    const { width, height } = this.#getVisibleBox(view);
    return moveNear(view, box, Math.abs(width - box.width), Math.abs(height - box.height));
  }

  /** Return `view` moved inside the picture, or centered on it where the picture is smaller. */
  #limitView(view) {
    const [{ width, height }, box] = [this.#getVisibleBox(view), this.#pictureBox];
    return moveNear(view, box, Math.max(box.width - width, 0), Math.max(box.height - height, 0));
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

  #setView(view) {
    cancelAnimationFrame(this.#animationId);
    this.#view = view;
    const { x, y, width, height } = this.#getVisibleBox(view);
    const viewBox = [x, y, width, height].map((value) => value.toFixed(2)).join(" ");
    // Setting the attribute repaints the whole scene, even if the value is the same.
    if (viewBox !== this.#svg.getAttribute("viewBox")) this.#svg.setAttribute("viewBox", viewBox);
  }
}

/** Return `view` with its center inside a `width` × `height` rectangle around that of `box`. */
function moveNear(view, box, width, height) {
  const { x, y } = getCenter(box);
  return {
    x: clamp(view.x, x - width / 2, x + width / 2),
    y: clamp(view.y, y - height / 2, y + height / 2),
    scale: view.scale,
  };
}
