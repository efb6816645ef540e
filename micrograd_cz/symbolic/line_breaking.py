"""Where a long line is broken: at a relation if possible, then at + or −, never in a number."""

from collections.abc import Sequence
from itertools import accumulate

MIN_FILL = 0.2  # of the width; an earlier break is taken only if there is no other


def find_line_ranges(
    widths: Sequence[float], penalties: Sequence[int | None], max_width: float, indent: float = 0
) -> list[slice]:
    """Return the items of each line. `penalties[i]` is the cost of a break before item i.

    Each line after the first has `indent` less width.

    >>> find_line_ranges([4, 4, 4, 4], [None, 3, 2, 3], max_width=12)
    [slice(0, 2, None), slice(2, 4, None)]
    """
    offsets = list(accumulate(widths, initial=0.0))
    lines: list[slice] = []
    start, index = 0, 0
    while index < len(widths):
        available = max_width - indent if lines else max_width
        if offsets[index + 1] - offsets[start] > available:
            # The last terms of a broken sum may be short, so that the next = starts a line.
            min_offset, start_penalty = offsets[start] + MIN_FILL * available, penalties[start] or 0
            candidates = [
                (offsets[i] < min_offset and penalty >= start_penalty, penalty, -i)
                for i in range(start + 1, index + 1)
                if (penalty := penalties[i]) is not None
            ]
            if candidates:
                stop = -min(candidates)[-1]
                lines.append(slice(start, stop))
                start = stop
                continue
        index += 1
    return [*lines, slice(start, len(widths))]
