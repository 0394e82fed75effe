"""Numeric account features. A missing feature is NaN, never 0."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from harness.inputs.records import Profile
from harness.modeling.ocr import recognize_words
from harness.modeling.yunet import YuNetDetector
from harness.runtime.context import RuntimeContext
from harness.tasks.profiles.schema import COUNT_COLUMNS, FLAG_COLUMNS, RATE_COLUMNS
from harness.types import Array

IMAGE_FEATURES = ("face_in_picture", "text_in_picture")
FEATURE_NAMES = (*COUNT_COLUMNS, *FLAG_COLUMNS, *RATE_COLUMNS, *IMAGE_FEATURES)
RATIO_FEATURES = (
    ("followers", "following"),
    ("posts", "followers"),
    ("posts", "following"),
    ("likes", "posts"),
    ("media", "posts"),
)
MIN_FEATURE_COVERAGE = 0.1


class AccountFeatureExtractor:
    """Builds feature matrices. It runs face detection and OCR only if an image feature is requested."""

    def __init__(self, runtime: RuntimeContext) -> None:
        self.runtime = runtime
        self.face_detector = YuNetDetector(runtime)

    def extract_features(self, profiles: Sequence[Profile], feature_names: Sequence[str]) -> Array:
        """Return log(1 + value) of each feature, with shape (len(profiles), len(feature_names))."""
        uses_images = any(name in feature_names for name in IMAGE_FEATURES)
        rows = []
        for profile in profiles:
            features = get_metadata_features(profile)
            if uses_images and profile.image:
                [face_count] = self.face_detector.count_faces([profile.image])
                [words] = recognize_words([profile.image], self.runtime)
                features["face_in_picture"] = face_count > 0
                features["text_in_picture"] = bool(words)
            rows.append([float(features.get(name, np.nan)) for name in feature_names])
        return np.log1p(rows)


def get_metadata_features(profile: Profile) -> dict[str, float]:
    """Return `profile.counts`, with defaults derived from the bio, the username and the image's presence."""
    derived_features: dict[str, float] = {}
    if profile.text:
        derived_features["bio_length"] = len(profile.text)
    if profile.username:
        derived_features["username_length"] = len(profile.username)
        derived_features["username_digits"] = sum(map(str.isdigit, profile.username))
    if profile.image:
        derived_features["has_picture"] = 1
    return {**derived_features, **profile.counts}


def select_feature_names(profiles: Sequence[Profile]) -> list[str]:
    """Return the features that are present in at least `MIN_FEATURE_COVERAGE` of `profiles`."""
    profile_counts: Counter[str] = Counter()
    for profile in profiles:
        profile_counts.update(get_metadata_features(profile).keys())
        if profile.image:
            profile_counts.update(IMAGE_FEATURES)
    return [name for name in FEATURE_NAMES if profile_counts[name] >= MIN_FEATURE_COVERAGE * len(profiles)]


def append_log_ratios(features: Array, feature_names: Sequence[str]) -> Array:
    """Append a column for each of `RATIO_FEATURES` whose operands are both in `feature_names`.

    Args:
        features: Shape (profile_count, column_count), on a log scale.
        feature_names: The names of the leading columns of `features`.
    """
    log_ratios = [
        features[:, feature_names.index(numerator)] - features[:, feature_names.index(denominator)]
        for numerator, denominator in RATIO_FEATURES
        if numerator in feature_names and denominator in feature_names
    ]
    return np.column_stack([features, *log_ratios])
