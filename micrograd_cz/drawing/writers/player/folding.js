const FOLD_PIXELS = 6; // between two panes
const MAX_PANES_PER_AXIS = 3;
const MIN_FOLDING_GAIN = 1.1;

/**
 * On a small screen, a step's operands may be too far apart to be readable in one view. This grid
 * of panes then replaces the view, and omits the rows and columns of the picture between them.
 */
export class FoldedView {
  #grid;
  #scene;

  constructor(grid, scene) {
    this.#grid = grid;
    this.#scene = scene;
    grid.style.gap = `${FOLD_PIXELS}px`;
  }

  get isShown() {
    return this.#grid.childElementCount > 0;
  }

  hide() {
    this.#grid.replaceChildren();
  }

  /** Show `boxes` in panes, if that is clearly better than one view at `unfoldedScale`. */
  showBoxes(boxes, unfoldedScale, maxScale) {
    const { clientWidth, clientHeight } = this.#grid.parentElement;
    const axes = [
      { intervals: boxes.map(({ left, right }) => [left, right]), pixels: clientWidth },
      { intervals: boxes.map(({ top, bottom }) => [top, bottom]), pixels: clientHeight },
    ];
    const scale = Math.min(maxScale, ...axes.map(computeMaxScale));
    if (scale < MIN_FOLDING_GAIN * unfoldedScale) return;

    const [columns, rows] = axes.map((axis) => foldAxis(axis, scale));
    const toTracks = (intervals) => intervals.map(([start, end]) => `${end - start}fr`).join(" ");
    this.#grid.style.gridTemplate = `${toTracks(rows)} / ${toTracks(columns)}`;
    const panes = rows.flatMap(([top, bottom]) =>
      columns.map(([left, right]) => new DOMRect(left, top, right - left, bottom - top)),
    );
    this.#grid.append(...panes.map((box) => this.#scene.copyRegion(box)));
  }
}

/** Return at most `count` intervals that cover `intervals`, and omit the largest gaps. */
function mergeIntervals(intervals, count) {
  const [first, ...others] = intervals.toSorted(([a], [b]) => a - b);
  const gaps = [];
  let lastEnd = first[1];
  for (const [start, end] of others) {
    if (start > lastEnd) gaps.push([lastEnd, start]);
    lastEnd = Math.max(lastEnd, end);
  }
  const omitted = gaps.toSorted((a, b) => b[1] - b[0] - (a[1] - a[0])).slice(0, count - 1);
  const ends = [first[0], ...omitted.flat(), lastEnd].sort((a, b) => a - b);
  return Array.from({ length: ends.length / 2 }, (_, i) => ends.slice(2 * i, 2 * i + 2));
}

function measurePanes(intervals, pixels) {
  const length = intervals.reduce((sum, [start, end]) => sum + end - start, 0);
  return { length, freePixels: pixels - FOLD_PIXELS * (intervals.length - 1) };
}

function computeMaxScale({ intervals, pixels }) {
  const { length, freePixels } = measurePanes(
    mergeIntervals(intervals, MAX_PANES_PER_AXIS),
    pixels,
  );
  return freePixels / length;
}

/** Return the fewest intervals that fit `pixels` at `scale`, widened to fill them. */
function foldAxis({ intervals, pixels }, scale) {
  for (let count = 1; ; count++) {
    const merged = mergeIntervals(intervals, count);
    const { length, freePixels } = measurePanes(merged, pixels);
    const margin = (freePixels / scale - length) / merged.length / 2;
    if (margin >= 0 || count === MAX_PANES_PER_AXIS) {
      return merged.map(([start, end]) => [start - margin, end + margin]);
    }
  }
}
