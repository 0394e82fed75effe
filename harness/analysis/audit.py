"""Predict, for every post of a feed, whether one hashtag fits it."""

import json
import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import batched
from pathlib import Path
from typing import TypedDict, final

from harness.catalog.models import IMAGE_BATCH_SIZE, Model
from harness.errors import InputError
from harness.inputs.hashtags import deduplicate_hashtags, find_hashtags, normalize_hashtag, parse_hashtag_list
from harness.inputs.images import ImageInput
from harness.inputs.records import Post
from harness.inputs.row_state import get_row_state
from harness.inputs.rows import Row
from harness.runtime.devices import uses_gpu
from harness.runtime.host_threads import map_in_threads
from harness.tasks.hashtags.schema import EvidenceBox, HashtagPrediction, HashtagResult, Verdict
from harness.tasks.hashtags.task import LABELLED_TAG_COLUMNS
from harness.utils.hashing import compute_hash

logger = logging.getLogger(__name__)

BATCH_SIZE = 8


class FindingFields(TypedDict):
    """The audit of one post. The keys are the columns of the audit's table, in order.

    Attributes:
        image: The path of the image that has `boxes`, or else of the first image.
        tag_count: The number of hashtags in the caption, or None without a caption.
        position: The 1-based position of `hashtag` among the caption's hashtags.
        gallery: The log-odds that face and logo recognition added.
    """

    id: str | int
    hashtag: str
    probability: float
    verdict: Verdict
    image: str | None
    more_images: list[str] | None
    caption: str
    other_tags: list[str]
    tag_count: int | None
    position: int | None
    username: str | None
    followers: float | None
    following: float | None
    posts: float | None
    likes: float | None
    comment_count: float | None
    business_category: str | None
    boxes: list[EvidenceBox]
    gallery: float | None


@final
class AuditFinding(FindingFields):
    """A scored post. It is final, so that `"verdict" in entry` narrows an `AuditEntry`."""


@final
class AuditError(TypedDict):
    """A row that could not be read."""

    id: str | int
    error: str


@final
class AuditSkip(TypedDict):
    """A post that does not carry the hashtag. `skipped` is that reason, as the table states it."""

    id: str | int
    skipped: str


type AuditEntry = AuditFinding | AuditError | AuditSkip


class HashtagAuditor:
    """Audits rows against `hashtag` with a hashtag model.

    A post that does not carry `hashtag` is skipped, unless `include_untagged` is true. A post with neither a
    caption nor a `hashtags` value, such as a bare image, is assumed to carry it.
    """

    def __init__(self, model: Model, hashtag: str, *, include_untagged: bool = False) -> None:
        self.model = model
        self.hashtag = hashtag
        self.include_untagged = include_untagged

    def audit_rows(self, rows: Sequence[Row]) -> Iterator[tuple[AuditEntry, Post | None]]:
        """Predict `rows` as one batch, and yield each row's entry with its post, if it was scored."""
        records = map_in_threads(self._parse_row, rows)
        posts = [record for record in records if isinstance(record, Post)]
        predictions: Iterator[HashtagPrediction] = iter(self.model.predict_records(posts) if posts else [])
        for row, record in zip(rows, records, strict=True):
            if isinstance(record, Post):
                yield _create_finding(row, record, next(predictions)["hashtags"][0]), record
            else:
                yield record, None

    def get_run_state(self) -> object:
        """Return everything besides a row that determines its entry."""
        return self.hashtag, self.include_untagged, self.model.get_run_state()

    def iter_entries(self, rows: Iterable[Row]) -> Iterator[AuditEntry]:
        """Yield each row's entry, holding one batch in memory at a time."""
        for batch in batched(rows, _get_batch_size(), strict=False):
            yield from (entry for entry, _ in self.audit_rows(batch))

    def audit_with_journal(self, rows: Iterable[Row], journal_path: Path) -> Iterator[AuditEntry]:
        """Yield each row's entry, appending findings to `journal_path` so that an interrupted run resumes.

        A journalled finding is reused unless its row, its image files, the model or the gallery changed.
        """
        journalled_findings = _recover_journal(journal_path)
        run_state = self.get_run_state()
        keyed_rows = ((compute_hash(run_state, get_row_state(row)), row) for row in rows)
        journal_path.parent.mkdir(parents=True, exist_ok=True)
        with journal_path.open("a", encoding="utf-8") as journal:
            for batch in batched(keyed_rows, _get_batch_size(), strict=False):
                new_entries = self.audit_rows([row for key, row in batch if key not in journalled_findings])
                for key, _ in batch:
                    if key in journalled_findings:
                        yield journalled_findings[key]
                        continue
                    entry, _post = next(new_entries)
                    if "verdict" in entry:
                        print(json.dumps([key, entry], default=str), file=journal, flush=True)
                    yield entry

    def _parse_row(self, row: Row) -> Post | AuditError | AuditSkip:
        fields = {name: value for name, value in row.fields.items() if name not in LABELLED_TAG_COLUMNS}
        try:
            post: Post = self.model.task.parse_record(
                replace(row, fields=fields | {"hashtags": self.hashtag})
            )
            if not self.include_untagged and _lacks_hashtag(row, post, self.hashtag):
                return AuditSkip(id=row.id, skipped=f"The post does not carry #{self.hashtag}.")
        except InputError as error:
            return AuditError(id=row.id, error=str(error))
        return replace(post, gallery=self.model.gallery)


def parse_target_hashtag(text: str) -> str:
    """Return the hashtag in `text`, without "#".

    Raises:
        InputError: `text` does not have exactly one hashtag.
    """
    tags = deduplicate_hashtags(parse_hashtag_list(text))
    if len(tags) != 1:
        raise InputError(f"Give one hashtag to audit, such as nike, not {len(tags)}.")
    return tags[0]


def get_entry_image(entry: AuditEntry) -> ImageInput | None:
    """Return the image that a report shows for `entry`, if it has an image file."""
    if "verdict" not in entry or not entry["image"]:
        return None
    return ImageInput(Path(entry["image"]))


def _get_batch_size() -> int:
    return IMAGE_BATCH_SIZE if uses_gpu() else BATCH_SIZE


def _lacks_hashtag(row: Row, post: Post, hashtag: str) -> bool:
    """Return whether the post's hashtags are known and omit `hashtag`. Instagram also indexes comments."""
    listed_tags = parse_hashtag_list(" ".join(row.get_texts("hashtags")))
    if not (post.text or listed_tags):
        return False
    text_tags = [tag for text in (post.text, *post.comments) for tag in find_hashtags(text)]
    return normalize_hashtag(hashtag) not in map(normalize_hashtag, listed_tags + text_tags)


def _create_finding(row: Row, post: Post, result: HashtagResult) -> AuditFinding:
    hashtag = result["tag"]
    caption_tags = list(dict.fromkeys(map(normalize_hashtag, find_hashtags(post.text))))
    boxes = result.get("boxes", [])
    image_index = boxes[0]["picture"] if boxes else 0
    image_paths = [str(image.source.absolute()) for image in post.images if isinstance(image.source, Path)]
    main_image_path = image_paths[image_index] if image_paths else None
    return {
        "id": row.id,
        "hashtag": hashtag,
        "probability": result["match"],
        "verdict": result["verdict"],
        "image": main_image_path,
        "more_images": [path for path in dict.fromkeys(image_paths) if path != main_image_path],
        "caption": post.text,
        "other_tags": [tag for tag in caption_tags if tag != hashtag],
        "tag_count": len(caption_tags) if post.text else None,
        "position": caption_tags.index(hashtag) + 1 if hashtag in caption_tags else None,
        "username": post.metadata.get("username"),
        "followers": post.metadata.get("followers"),
        "following": post.metadata.get("following"),
        "posts": post.metadata.get("posts"),
        "likes": post.metadata.get("likes"),
        "comment_count": post.metadata.get("comment_count"),
        "business_category": post.metadata.get("business_category"),
        "boxes": [box for box in boxes if box["picture"] == image_index],
        "gallery": result.get("evidence", {}).get("gallery"),
    }


def _recover_journal(journal_path: Path) -> Mapping[str, AuditFinding]:
    """Return the journalled findings by key, and truncate the partial line of an interrupted write."""
    findings: dict[str, AuditFinding] = {}
    if not journal_path.exists():
        return findings
    complete_lines = journal_path.read_bytes().split(b"\n")[:-1]
    for line in complete_lines:
        with suppress(ValueError, TypeError):  # The row of a corrupt line is predicted again.
            key, finding = json.loads(line)
            findings[key] = finding
    logger.info(f"Resuming after {len(findings):,} posts.")
    with journal_path.open("r+b") as journal:
        journal.truncate(sum(len(line) + 1 for line in complete_lines))
    return findings
