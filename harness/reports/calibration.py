"""Render the result of `modharness calibrate`, as table rows and as a page."""

from collections.abc import Mapping

import numpy as np
from markupsafe import Markup

from harness.moderation.calibration import CalibrationFailure, RuleCalibration
from harness.moderation.labelled_rows import LabelledScores
from harness.moderation.threshold_selection import RATE_LABELS, Rate, RateName, Target
from harness.reports.plots import render_plot
from harness.reports.rendering import render_page, render_template

MAX_PLOT_POINTS = 200

type Outcome = RuleCalibration | CalibrationFailure


def create_rate_table(calibration: RuleCalibration) -> list[list[str]]:
    """Return a header, and a row of held-out rates for the new threshold and for the previous one."""
    rows = [["", "threshold", *RATE_LABELS.values()]]
    rows.append(["new", f"{calibration.threshold:g}", *_format_rates(calibration.rates)])
    if calibration.previous_rates:
        previous_cells = _format_rates(calibration.previous_rates)
        rows.append(["previous", f"{calibration.previous_threshold:g}", *previous_cells])
    return rows


def describe_outcome(outcome: Outcome, data: LabelledScores, target: Target) -> list[str]:
    """Return sentences on the rows that were used, and on whether the held-out rows meet `target`."""
    notes = [f"Rows left out {reason}: {count:,}." for reason, count in data.excluded_counts.items()]
    if isinstance(outcome, CalibrationFailure):
        return [f"Unchanged. {outcome.reason}", *notes]
    rate = outcome.rates[target.rate_name]
    if rate is None:
        verdict = "No held-out row reaches the threshold, so the target is unconfirmed."
    elif not target.is_met_by(rate.value):
        verdict = "The held-out rows miss the target."
    elif target.is_met_by(rate.low) and target.is_met_by(rate.high):
        verdict = "The held-out rows meet the target."
    else:
        verdict = "The held-out rows meet the target, but the interval includes values that miss it."
    usage = (
        f"Selected on {outcome.selection_row_count:,} rows, and measured on {outcome.held_out_row_count:,} "
        "held-out rows, with 95% intervals."
    )
    return [usage, verdict, *notes]


def render_calibration(
    outcomes: Mapping[str, Outcome], data_by_rule: Mapping[str, LabelledScores], target: Target
) -> str:
    """Return each rule's table, notes, and plot of the held-out rates against the threshold."""
    sections = [
        {
            "name": name,
            "notes": describe_outcome(outcome, data_by_rule[name], target),
            "table": create_rate_table(outcome) if isinstance(outcome, RuleCalibration) else None,
            "figure": _render_sweep(outcome) if isinstance(outcome, RuleCalibration) else None,
        }
        for name, outcome in outcomes.items()
    ]
    return render_template("calibration", sections=sections)


def render_calibration_page(
    outcomes: Mapping[str, Outcome], data_by_rule: Mapping[str, LabelledScores], target: Target, action: str
) -> str:
    """Return `render_calibration` as a self-contained document."""
    return render_page(
        f"Thresholds for {action}: {target}", render_calibration(outcomes, data_by_rule, target)
    )


def _render_sweep(calibration: RuleCalibration) -> Markup:
    sweep = calibration.sweep
    thresholds = sweep.thresholds
    indices = np.unique(np.linspace(0, len(thresholds) - 1, MAX_PLOT_POINTS).round().astype(int))
    # A rate is constant from a score down to the next lower one, so each curve is a step function.
    step_thresholds = np.repeat(thresholds[indices], 2)[1:]
    series = {}
    for rate_name, label in RATE_LABELS.items():
        counts, totals = sweep.get_fraction(rate_name)
        step_rates = np.repeat((counts / totals)[indices], 2)[:-1]
        series[label] = list(zip(step_thresholds, step_rates, strict=True))
    return render_plot(series, "Threshold", "Rate on the held-out rows", reference_x=calibration.threshold)


def _format_rates(rates: Mapping[RateName, Rate | None]) -> list[str]:
    return [
        f"{rate.value:.3f} ({rate.low:.3f} to {rate.high:.3f})" if rate else "-" for rate in rates.values()
    ]
