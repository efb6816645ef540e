const MAX_TAP_PIXELS = 8;
const MIN_SWIPE_PIXELS = 50;
const MAX_FLICK_MILLISECONDS = 300;
const MIN_FLICK_PIXELS_PER_MILLISECOND = 0.5;

function getSample(event) {
  return { x: event.clientX, y: event.clientY, time: event.timeStamp };
}

function computeDistance(a, b) {
  return Math.hypot(a.x - b.x, a.y - b.y);
}

/** A flick is brief, and the finger is still moving when it lifts. A pan slows down first. */
function isFlick(samples) {
  const [start, end] = [samples[0], samples.at(-1)];
  const recent = samples.at(-3) ?? start;
  const speed = computeDistance(recent, end) / (end.time - recent.time);
  return end.time - start.time < MAX_FLICK_MILLISECONDS && speed > MIN_FLICK_PIXELS_PER_MILLISECOND;
}

/**
 * Report the gestures on `element` to onTap(point, isTouch) and onSwipe(direction, isFlick), and
 * to the optional onDrag(deltaX, deltaY, mayBeFlick) and
 * onPinch(factor, center). Leftward is direction 1.
 */
export function addGestureListeners(element, handlers) {
  const pointers = new Map();
  let samples = null; // of a single pointer; null after a second pointer joins

  element.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    pointers.set(event.pointerId, getSample(event));
    samples = pointers.size === 1 ? [getSample(event)] : null;
  });

  addEventListener("pointermove", (event) => {
    const previous = pointers.get(event.pointerId);
    if (!previous) return;
    const point = getSample(event);
    pointers.set(event.pointerId, point);
    samples?.push(point);
    const other = [...pointers.values()].find((candidate) => candidate !== point);
    if (other) {
      const factor = computeDistance(point, other) / computeDistance(previous, other);
      if (Number.isFinite(factor)) handlers.onPinch?.(factor, other);
    }
    const weight = 1 / pointers.size;
    const mayBeFlick = samples !== null && point.time - samples[0].time < MAX_FLICK_MILLISECONDS;
    handlers.onDrag?.(weight * (point.x - previous.x), weight * (point.y - previous.y), mayBeFlick);
  });

  addEventListener("pointerup", (event) => {
    if (!pointers.delete(event.pointerId) || !samples) return;
    const [start, end] = [samples[0], getSample(event)];
    samples.push(end);
    const [deltaX, deltaY] = [end.x - start.x, end.y - start.y];
    const isTouch = event.pointerType !== "mouse";
    if (samples.every((sample) => computeDistance(sample, start) <= MAX_TAP_PIXELS)) {
      handlers.onTap(end, isTouch);
    } else if (isTouch && Math.abs(deltaX) > Math.max(MIN_SWIPE_PIXELS, 2 * Math.abs(deltaY))) {
      handlers.onSwipe(-Math.sign(deltaX), isFlick(samples));
    }
  });

  addEventListener("pointercancel", (event) => pointers.delete(event.pointerId));
}
