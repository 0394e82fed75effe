"""Lay out a prior and its additive evidence as the bars of a waterfall chart."""

from collections.abc import Iterable
from itertools import accumulate, pairwise
from typing import NamedTuple

PRIOR_LABEL = "Prior"
TOTAL_LABEL = "Total"
# The axis covers at least these log-odds on each side of 0, so that weak evidence has short bars.
MIN_AXIS_EXTENT = 4.0


class WaterfallBar(NamedTuple):
    """`value` is in log-odds. `left` and `width` are percentages of an axis whose centre is 0."""

    label: str
    value: float
    left: float
    width: float


def build_waterfall(prior: float, effects: Iterable[tuple[str, float]]) -> list[WaterfallBar]:
    """Return a bar for `prior`, one for each labelled effect, and one for their sum.

    The partial sums are rounded to one decimal, not the terms, so that the displayed values add up.
    """
    terms = [(PRIOR_LABEL, prior), *effects]
    partial_sums = [round(total, 1) for total in accumulate((value for _, value in terms), initial=0.0)]
    extent = max(MIN_AXIS_EXTENT, *map(abs, partial_sums))

    def create_bar(label: str, start: float, end: float) -> WaterfallBar:
        left = 50 + 50 * min(start, end) / extent
        # Adding 0 turns -0.0 into 0.0.
        return WaterfallBar(label, round(end - start, 1) + 0, left, 50 * abs(end - start) / extent)

    bars = [create_bar(label, *span) for (label, _), span in zip(terms, pairwise(partial_sums), strict=True)]
    return [*bars, create_bar(TOTAL_LABEL, 0, partial_sums[-1])]
