const MAX_TAP_PIXELS = 8;
const MIN_SWIPE_PIXELS = 50;
const MAX_SWIPE_MILLISECONDS = 400;

function getClientPoint(event) {
  return { x: event.clientX, y: event.clientY };
}

function computeDistance(a, b) {
  return Math.hypot(a.x - b.x, a.y - b.y);
}

/**
 * Report the gestures on `element` to the optional handlers onTap(point, isTouch),
 * onSwipe(direction, isFast), onDrag(deltaX, deltaY) and onPinch(factor, center).
 * A swipe to the left has direction 1.
 */
export function addGestureListeners(element, handlers) {
  const pointers = new Map();
  let gesture = null; // of a single pointer; null after a second pointer joins

  element.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    const start = getClientPoint(event);
    pointers.set(event.pointerId, start);
    gesture = pointers.size === 1 ? { start, startTime: event.timeStamp, hasMoved: false } : null;
  });

  addEventListener("pointermove", (event) => {
    const previous = pointers.get(event.pointerId);
    if (!previous) return;
    const point = getClientPoint(event);
    pointers.set(event.pointerId, point);
    if (gesture) gesture.hasMoved ||= computeDistance(point, gesture.start) > MAX_TAP_PIXELS;
    const other = [...pointers.values()].find((candidate) => candidate !== point);
    if (other) {
      const factor = computeDistance(point, other) / computeDistance(previous, other);
      if (Number.isFinite(factor)) handlers.onPinch?.(factor, other);
    }
    const share = 1 / pointers.size;
    handlers.onDrag?.(share * (point.x - previous.x), share * (point.y - previous.y));
  });

  addEventListener("pointerup", (event) => {
    if (!pointers.delete(event.pointerId) || !gesture) return;
    const point = getClientPoint(event);
    const [deltaX, deltaY] = [point.x - gesture.start.x, point.y - gesture.start.y];
    const isTouch = event.pointerType !== "mouse";
    if (!gesture.hasMoved) {
      handlers.onTap?.(point, isTouch);
    } else if (isTouch && Math.abs(deltaX) > Math.max(MIN_SWIPE_PIXELS, 2 * Math.abs(deltaY))) {
      const isFast = event.timeStamp - gesture.startTime < MAX_SWIPE_MILLISECONDS;
      handlers.onSwipe?.(-Math.sign(deltaX), isFast);
    }
  });

  addEventListener("pointercancel", (event) => pointers.delete(event.pointerId));
}
