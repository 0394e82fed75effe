from dataclasses import replace

import numpy as np

from harness.moderation.calibration import (
    CalibrationFailure,
    calibrate_rule,
    share_review_threshold,
    split_held_out,
)
from harness.moderation.labelled_rows import LabelledScores
from harness.moderation.policy import load_policy
from harness.moderation.threshold_selection import Target

LABELS = np.arange(100) % 4 == 0
DATA = LabelledScores(
    scores=np.random.default_rng(0).uniform(0, 0.6, 100) + 0.4 * LABELS,
    labels=LABELS,
    groups=np.array([f"account {index // 2}" for index in range(100)], object),
    excluded_counts={},
)
TARGET = Target("precision", 0.9)


def test_split_keeps_groups_together():
    is_held_out = split_held_out(DATA, 0.4)
    assert set(DATA.groups[is_held_out]).isdisjoint(DATA.groups[~is_held_out])


def test_split_is_stratified():
    assert DATA.labels[split_held_out(DATA, 0.4)].sum() == 10


def test_held_out_scores_do_not_change_threshold():
    altered_data = replace(DATA, scores=np.where(split_held_out(DATA, 0.4), 1 - DATA.scores, DATA.scores))
    calibration = calibrate_rule(DATA, TARGET, 0.4, None)
    altered_calibration = calibrate_rule(altered_data, TARGET, 0.4, None)
    assert altered_calibration.threshold == calibration.threshold
    assert altered_calibration.rates != calibration.rates


def test_single_class_is_a_failure():
    data = replace(DATA, labels=np.zeros(100, bool))
    assert isinstance(calibrate_rule(data, TARGET, 0.4, None), CalibrationFailure)


def test_shared_threshold_applies_only_to_post_rules_of_model():
    policy = load_policy()
    rules = share_review_threshold(policy, "abuse", 0.95).rules
    assert (rules["hate"].review, rules["hate"].block) == (0.95, 0.95)
    assert (rules["insult"].review, rules["insult"].block) == (0.95, None)
    for name in ("abusive-comments", "fake-account"):
        assert rules[name] == policy.rules[name]
