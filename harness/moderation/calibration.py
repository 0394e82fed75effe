"""Choose each rule's threshold on one part of the labelled rows, and measure it on the held-out part."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from harness.catalog.builders import sample_held_out_groups
from harness.moderation.labelled_rows import LabelledScores
from harness.moderation.policy import ACTIONS, Policy, parse_policy
from harness.moderation.schema import Action
from harness.moderation.threshold_selection import (
    RATE_LABELS,
    Rate,
    RateName,
    Target,
    ThresholdSweep,
    compute_conservative_rates,
    measure_rates,
    select_threshold,
    sweep_thresholds,
)
from harness.types import Array

logger = logging.getLogger(__name__)

# Of each class, in the selection rows and in the held-out rows.
MIN_CLASS_ROW_COUNT = 3


@dataclass(frozen=True)
class RuleCalibration:
    """A selected threshold, with its rates on the held-out rows.

    Attributes:
        previous_rates: The rates at `previous_threshold`. Empty if the rule had no threshold.
        sweep: The held-out counts at every threshold.
    """

    threshold: float
    rates: dict[RateName, Rate | None]
    previous_threshold: float | None
    previous_rates: dict[RateName, Rate | None]
    selection_row_count: int
    held_out_row_count: int
    sweep: ThresholdSweep


@dataclass(frozen=True)
class CalibrationFailure:
    """Why a rule keeps its threshold."""

    reason: str


def calibrate_rule(
    data: LabelledScores, target: Target, held_out_fraction: float, previous_threshold: float | None
) -> RuleCalibration | CalibrationFailure:
    """Select a threshold for `target`. The held-out rows have no influence on it."""
    is_held_out = split_held_out(data, held_out_fraction)
    class_counts = [np.bincount(data.labels[mask], minlength=2) for mask in (is_held_out, ~is_held_out)]
    if np.min(class_counts) < MIN_CLASS_ROW_COUNT:
        return CalibrationFailure(
            f"There are {data.labels.sum()} positive and {(~data.labels).sum()} negative rows. The selection "
            f"rows and the held-out rows each need {MIN_CLASS_ROW_COUNT} of both, from distinct accounts."
        )
    selection_rows = data.scores[~is_held_out], data.labels[~is_held_out]
    threshold = select_threshold(*selection_rows, target)
    if threshold is None:
        return CalibrationFailure(_describe_unmet_target(sweep_thresholds(*selection_rows), target))
    held_out_rows = data.scores[is_held_out], data.labels[is_held_out]
    return RuleCalibration(
        threshold=threshold,
        rates=measure_rates(*held_out_rows, threshold),
        previous_threshold=previous_threshold,
        previous_rates={}
        if previous_threshold is None
        else measure_rates(*held_out_rows, previous_threshold),
        selection_row_count=int((~is_held_out).sum()),
        held_out_row_count=int(is_held_out.sum()),
        sweep=sweep_thresholds(*held_out_rows),
    )


def split_held_out(data: LabelledScores, fraction: float) -> Array:
    """Return a boolean mask of a seeded sample of the groups, stratified by having a positive row."""
    positive_groups = set(data.groups[data.labels])
    held_out_groups: set[str] = set()
    for groups in filter(None, (positive_groups, set(data.groups) - positive_groups)):
        held_out_groups |= sample_held_out_groups(list(groups), fraction)
    return np.array([group in held_out_groups for group in data.groups], bool)


def warn_overriding_thresholds(
    policy: Policy, rule_names: Iterable[str], action: Action, language: str | None
) -> None:
    """Warn of each threshold that makes a rule act differently from what was measured for `action`."""
    for name in rule_names:
        rule = policy.rules[name]
        thresholds = rule.get_thresholds(language)
        for other_action in ACTIONS[ACTIONS.index(action) + 1 :]:
            other_threshold = getattr(thresholds, other_action)
            if other_threshold is not None and other_threshold <= getattr(thresholds, action):
                logger.warning(
                    f"{name} has `{other_action}` at {other_threshold:g}, so `{action}` never applies. "
                    f"Calibrate it too, with --action {other_action}."
                )
        for tag, overrides in rule.languages.items():
            is_more_specific = language is None or tag.startswith(f"{language}-")
            if is_more_specific and action in overrides.model_fields_set:
                logger.warning(f"{name} keeps its own `{action}` for {tag}. Set it with --language {tag}.")


def share_review_threshold(policy: Policy, model_alias: str, threshold: float) -> Policy:
    """Return a policy in which the model's rules on the post act exactly when a score reaches `threshold`.

    Each of those rules gets `threshold` for `review`, and a lower `block` is raised to it.
    """
    for name, rule in policy.rules.items():
        if rule.model_alias == model_alias and rule.input == "post":
            thresholds: dict[Action, float | None] = {"review": threshold}
            if rule.block is not None:
                thresholds["block"] = max(rule.block, threshold)
            policy = policy.replace_thresholds(name, thresholds)
    return policy


def relocate_policy(policy: Policy, directory: Path) -> Policy:
    """Return `policy` for saving in `directory`: if that is another directory, its paths become absolute."""
    if directory.resolve() == policy.directory.resolve():
        return policy
    document = policy.to_document()
    for alias, name in policy.models.items():
        if "/" in name and (policy.directory / name).is_dir():
            document["models"][alias] = str((policy.directory / name).resolve())
    if policy.gallery:
        document["gallery"] = str((policy.directory / policy.gallery).resolve())
    return parse_policy(document, directory=directory)


def _describe_unmet_target(sweep: ThresholdSweep, target: Target) -> str:
    rates = compute_conservative_rates(sweep, target)[sweep.true_positives > 0]
    best_rate = rates.min() if target.rate_name == "false_positive_rate" else rates.max()
    label = RATE_LABELS[target.rate_name]
    if target.confidence is None:
        return f"No threshold gives {target}. The best {label} is {best_rate:.3f}."
    return (
        f"No threshold gives {target} with {target.confidence:.0%} confidence. The best bound is "
        f"{best_rate:.3f}. Label more rows, or relax the target."
    )
