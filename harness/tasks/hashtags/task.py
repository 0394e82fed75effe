"""The hashtag task: rows to posts and labels, and verdicts to scored items."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from harness.errors import InputError
from harness.inputs import aliases
from harness.inputs.hashtags import deduplicate_hashtags, find_hashtags, normalize_hashtag, parse_hashtag_list
from harness.inputs.metadata import read_metadata
from harness.inputs.records import Post
from harness.inputs.rows import Row
from harness.inputs.schema import ColumnSchema
from harness.tasks.base import ItemPrediction, Prediction, Task, parse_probability
from harness.tasks.hashtags.schema import HashtagLabels

# Each key is a verdict, a value of the `label` column, and the name of a column that lists hashtags.
LABEL_BY_VERDICT = {"match": 1, "mismatch": 0}
LABELLED_TAG_COLUMNS = ("hashtag", *LABEL_BY_VERDICT)


class HashtagTask(Task[Post, HashtagLabels]):
    """Predict whether each hashtag of a post matches its content."""

    schema = ColumnSchema(
        {
            **aliases.IMAGE,
            **aliases.IMAGE_LINKS,
            **aliases.HASHTAGS,
            **aliases.COMMENTS,
            **aliases.POST_METADATA,
            **dict.fromkeys(("hashtag", "label", *LABEL_BY_VERDICT), ()),
        },
        main_inputs=("image", "caption"),
        other_inputs=("media_url",),
        text_column="caption",
    )
    default_column = "caption"
    gallery_wrapper = "hashtags-gallery"
    supports_gallery = True
    post_input = "hashtags"

    def parse_record(self, row: Row) -> Post:
        caption = row.get_text("caption", "text")
        images = row.sample_frames()
        if not images and not caption:
            raise InputError("Give an image, a caption or both.")
        tags = select_tags(row, caption)
        return Post.from_images(
            caption,
            images,
            metadata=read_metadata(row),
            gallery=row.get_gallery(),
            hashtags=tags,
            comments=_read_comments(row),
        )

    def parse_labels(self, row: Row) -> HashtagLabels:
        labels: dict[str, int] = {}
        for column, label in LABEL_BY_VERDICT.items():
            labels |= dict.fromkeys(_read_tags(row, column), label)
        if verdict := row.get_choice(tuple(LABEL_BY_VERDICT), "label"):
            labels |= dict.fromkeys(_read_tags(row, "hashtag", "hashtags"), LABEL_BY_VERDICT[verdict])
        if not labels:
            return {}
        return {"hashtags": {normalize_hashtag(tag): label for tag, label in labels.items()}}

    def get_gold_by_key(self, output: str, gold: Any) -> dict[str, Any]:
        return dict(gold)

    def get_item_predictions(self, output: str, gold: Any, prediction: Prediction) -> list[ItemPrediction]:
        results = {result["tag"]: result for result in prediction["hashtags"]}
        return [
            ItemPrediction(label, LABEL_BY_VERDICT.get(results[tag]["verdict"]), results[tag]["match"], tag)
            for tag, label in gold.items()
        ]

    def get_input_fields(self, row: Row, record: Post) -> dict[str, Any]:
        fields = super().get_input_fields(row, record)
        fields = {name: value for name, value in fields.items() if name not in LABEL_BY_VERDICT}
        if record.hashtags:
            fields["hashtags"] = record.hashtags
        return fields

    def create_sample_value(self, output: str, gold: Any, classes: Sequence[str]) -> Any:
        return [{"tag": tag, "match": 0.5, "verdict": "match"} for tag in sorted(gold)]

    def parse_submitted_items(
        self, output: str, gold: Any, value: Any, classes: Sequence[str]
    ) -> list[ItemPrediction]:
        items = self.get_item_predictions(output, gold, {output: value})
        return [replace(item, probability=parse_probability(item.probability)) for item in items]


def select_tags(row: Row, caption: str) -> tuple[str, ...]:
    """Return the hashtags to predict: the `hashtags` column or else the caption's, and the labelled ones."""
    requested_tags = _read_tags(row, "hashtags") or find_hashtags(caption)
    for column in LABELLED_TAG_COLUMNS:
        requested_tags = requested_tags + _read_tags(row, column)
    # The caption's spelling takes precedence, because its capitalization guides word segmentation.
    spellings = {
        normalize_hashtag(tag): tag for tag in deduplicate_hashtags(find_hashtags(caption) + requested_tags)
    }
    normalized_tags = dict.fromkeys(map(normalize_hashtag, requested_tags))
    return tuple(spellings[tag] for tag in normalized_tags)


def _read_comments(row: Row) -> tuple[str, ...]:
    """Ignore invalid comments: only the paper's metadata features use them, so the row stays valid."""
    try:
        return tuple(text for text in row.get_texts("comments") if not text.isdigit())
    except InputError:
        return ()


def _read_tags(row: Row, *column_names: str) -> list[str]:
    return parse_hashtag_list(" ".join(row.get_texts(*column_names)))
