// A box is a DOMRect.

export function clamp(value, minimum, maximum) {
  return Math.max(minimum, Math.min(value, maximum));
}

export function getCenter({ x, y, width, height }) {
  return { x: x + width / 2, y: y + height / 2 };
}

export function encloseBoxes(boxes) {
  const [left, top] = ["left", "top"].map((side) => Math.min(...boxes.map((box) => box[side])));
  const [right, bottom] = ["right", "bottom"].map((side) =>
    Math.max(...boxes.map((box) => box[side])),
  );
  return new DOMRect(left, top, right - left, bottom - top);
}

export function containsBox(a, b) {
  return a.left <= b.left && b.right <= a.right && a.top <= b.top && b.bottom <= a.bottom;
}

export function intersectsBox(a, b) {
  return a.left <= b.right && b.left <= a.right && a.top <= b.bottom && b.top <= a.bottom;
}
