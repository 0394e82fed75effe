"""The trivial captioning baseline."""

import json
from collections import Counter
from pathlib import Path

import numpy as np

from harness.inputs.images import ImageInput
from harness.inputs.records import Profile
from harness.tasks.base import TrainingData
from harness.tasks.captioning.base import Captioner, collect_captioned_images
from harness.tasks.captioning.schema import CAPTION_COUNT, CaptionCandidate, CaptionLabels, SearchOptions
from harness.training.config import TrainingSummary
from harness.utils.hashing import compute_hash

CAPTIONS_FILE = "captions.json"


class MostFrequentCaption(Captioner):
    """Predicts the most frequent training captions for every image."""

    def fit(self, data: TrainingData[Profile, CaptionLabels], model_directory: Path) -> TrainingSummary:
        caption_counts: Counter[str] = Counter()
        for captioned_image in collect_captioned_images(data.train):
            caption_counts.update(captioned_image.captions)
        (model_directory / CAPTIONS_FILE).write_text(json.dumps(caption_counts.most_common(CAPTION_COUNT)))
        return {}

    def load(self, model_directory: Path) -> None:
        caption_counts = json.loads((model_directory / CAPTIONS_FILE).read_text())
        self.candidates = [CaptionCandidate(text, np.log(count)) for text, count in caption_counts]
        self.identity = compute_hash(caption_counts)

    def generate_candidates(
        self, images: list[ImageInput], options: SearchOptions
    ) -> list[list[CaptionCandidate]]:
        return [self.candidates for _ in images]
