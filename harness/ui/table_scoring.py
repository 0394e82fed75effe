"""A visitor's scored table of tweets, and the policy that is calibrated on their labels."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from harness.catalog.models import Model
from harness.catalog.overlap import find_trained_ids
from harness.errors import InputError
from harness.inputs import limits
from harness.inputs.rows import Row
from harness.inputs.uploads import open_uploaded_rows
from harness.moderation.labelled_rows import LabelledScores, create_example
from harness.reports.audit import create_thumbnail
from harness.reports.review import NOT_JUDGED, Labels, ReviewPost
from harness.tasks.tweets.pipeline import THRESHOLD
from harness.types import JsonObject
from harness.utils.hashing import compute_hash
from harness.utils.preemption import iter_preemptible
from harness.utils.progress import track_progress

# The output that is reviewed. It is also the name of its rule, and of the label column.
OUTPUT_NAME = "derogatory"
NEGATIVE_VERDICT = "not derogatory"
UNSURE_NOTE = "Its words are illegible, or are not in English, Hindi or Bengali."
NO_WORDS_NOTE = "It has no words of its author's."


@dataclass(frozen=True)
class TableItem:
    """What a session retains of one row. It refers to no uploaded file.

    Attributes:
        source_record: The row's own columns.
        group: Equal for the rows of one account, and for duplicates.
        is_trained_on: Whether the row is in the model's training data.
    """

    review_post: ReviewPost
    source_record: Mapping[str, object]
    group: str
    is_trained_on: bool


@dataclass(frozen=True)
class ScoredTable:
    """The session state after scoring. A post is flagged if its score reaches `threshold`."""

    items: list[TableItem]
    threshold: float = THRESHOLD

    def apply_threshold(self, threshold: float) -> ScoredTable:
        """Return a copy with the verdicts at `threshold`."""
        items = []
        for item in self.items:
            post = item.review_post
            if post.score is not None:
                post = post.revise(OUTPUT_NAME if post.score >= threshold else NEGATIVE_VERDICT, post.score)
            items.append(replace(item, review_post=post))
        return ScoredTable(items, threshold)

    def collect_scores(self, labels: Labels) -> LabelledScores:
        """Return the scores of the labelled posts, without those that the model was trained on."""
        labelled_items = [
            item
            for item in self.items
            if item.review_post.key in labels and item.review_post.score is not None
        ]
        items = [item for item in labelled_items if not item.is_trained_on]
        return LabelledScores(
            scores=np.array([item.review_post.score for item in items], float),
            labels=np.array([labels[item.review_post.key] for item in items], bool),
            groups=np.array([item.group for item in items], object),
            excluded_counts=Counter("in the training data" for item in labelled_items if item.is_trained_on),
        )


def score_files(model: Model, paths: Sequence[Path]) -> ScoredTable:
    """Score the posts in the uploaded `paths`.

    Raises:
        InputError: The upload is unreadable or too large, or has no post.
    """
    with open_uploaded_rows(paths, model.task.read_rows, limits.MAX_REVIEW_POSTS) as rows:
        if not rows:
            raise InputError("The upload has no posts.")
        image_count = sum(row.has_image for row in rows)
        limits.enforce_limit(image_count, limits.MAX_AUDIT_POSTS, "The upload", "posts with images")
        # Only the author's parts are reviewed, so the comments are not scored.
        rows = [replace(row, fields={**row.fields, "comments": None}) for row in rows]
        predictions = model.predict(iter_preemptible(track_progress(rows, "Posts")))
        examples = [create_example(index, row) for index, row in enumerate(iter_preemptible(rows))]
        trained_ids = set(find_trained_ids(model, examples, is_refitted=False))
        items = []
        for row, prediction, example in zip(iter_preemptible(rows), predictions, examples, strict=True):
            post = _create_review_post(row, prediction)
            items.append(TableItem(post, dict(row.source_record), example.group, example.id in trained_ids))
    return ScoredTable(items)


def _create_review_post(row: Row, prediction: JsonObject) -> ReviewPost:
    if "error" in prediction:
        return ReviewPost.create("", row.id, "", NOT_JUDGED, note=prediction["error"])
    text = row.get_text("text", "caption")
    thumbnail = create_thumbnail(row.get_image())
    key = compute_hash(OUTPUT_NAME, text, thumbnail and thumbnail.url)
    if prediction["verdict"] == "unsure" or not prediction["parts"]:
        note = UNSURE_NOTE if prediction["verdict"] == "unsure" else NO_WORDS_NOTE
        return ReviewPost.create(key, row.id, text, NOT_JUDGED, note=note, thumbnail=thumbnail)
    uploaded_label = None
    with suppress(InputError):  # The column may hold something other than labels, such as scores.
        uploaded_label = row.get_bool(OUTPUT_NAME)
    return ReviewPost.create(
        key,
        row.id,
        text,
        prediction["verdict"],
        score=prediction[OUTPUT_NAME],
        uploaded_label=uploaded_label,
        thumbnail=thumbnail,
    )
