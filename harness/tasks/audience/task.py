"""The columns, records and labels of the audience task."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, ClassVar

from harness.errors import InputError
from harness.inputs import aliases
from harness.inputs.hashtags import normalize_hashtag, parse_hashtag_list
from harness.inputs.metadata import read_metadata
from harness.inputs.readers.profile_dumps import find_profile_dumps, read_profile_dumps
from harness.inputs.records import Post
from harness.inputs.rows import Row
from harness.inputs.schema import ColumnSchema
from harness.tasks.audience.schema import AudienceLabels
from harness.tasks.base import ItemPrediction, Prediction, Task, create_classification_items

LABEL_COLUMNS = {"topic": (), "engagement": (), "suggested_hashtags": ()}


class AudienceTask(Task[Post, AudienceLabels]):
    """Cluster the posts of an account's followers by topic, predict engagement, and suggest hashtags."""

    schema = ColumnSchema(
        {**aliases.IMAGE, **aliases.IMAGE_LINKS, **aliases.POST_METADATA, **LABEL_COLUMNS},
        main_inputs=("caption", "image"),
        other_inputs=("media_url",),
        text_column="caption",
    )
    default_column = "caption"
    sample_values: ClassVar = {"suggested_hashtags": ["travel", "food"]}

    def parse_record(self, row: Row) -> Post:
        caption = row.get_text("caption", "text")
        image = row.get_image()
        if not (caption or image):
            raise InputError("Give an image, a caption or both.")
        return Post(caption, image, metadata=read_metadata(row))

    def parse_labels(self, row: Row) -> AudienceLabels:
        labels: AudienceLabels = {}
        topic = row.get_text("topic")
        if topic:
            labels["topic"] = topic
        engagement = row.get_bool("engagement")
        if engagement is not None:
            labels["engagement"] = engagement
        hashtags = _normalize_hashtags(row.get_texts("suggested_hashtags"))
        if hashtags:
            labels["suggested_hashtags"] = hashtags
        return labels

    def get_item_predictions(self, output: str, gold: Any, prediction: Prediction) -> list[ItemPrediction]:
        if output == "suggested_hashtags":
            return [ItemPrediction(gold, " ".join(_normalize_hashtags(prediction[output])))]
        return create_classification_items(gold, prediction[output])

    def _read_source_rows(self, path: Path) -> Iterator[Row]:
        if not path.is_dir():
            return super()._read_source_rows(path)
        dump_paths = find_profile_dumps(path)
        if dump_paths:
            # A dump has no images, so a post without a caption has no input. It is skipped, not an error.
            return (row for row in read_profile_dumps(dump_paths) if row.fields["caption"].strip())
        return map(_add_default_username, super()._read_source_rows(path))


def _normalize_hashtags(value: str | Sequence[str]) -> list[str]:
    """Return the distinct normalized hashtags of a text, or of a list of texts."""
    text = value if isinstance(value, str) else " ".join(value)
    return list(dict.fromkeys(map(normalize_hashtag, parse_hashtag_list(text))))


def _add_default_username(row: Row) -> Row:
    """Default `username` to the name of the post's directory, which Instaloader names after the account."""
    if not row.error and not row.fields.get("username"):
        row.fields = {**row.fields, "username": Path(str(row.id)).parent.name}
    return row
