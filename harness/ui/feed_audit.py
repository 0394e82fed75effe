"""A visitor's audited feed, and the hashtag model that is adapted to their labels."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import batched
from pathlib import Path
from tempfile import TemporaryDirectory

from harness.analysis.audit import AuditEntry, AuditFinding, HashtagAuditor
from harness.catalog.cards import Catalog
from harness.catalog.models import Model
from harness.catalog.trainer import train_model
from harness.catalog.training_data import USER_DATA_SOURCE
from harness.errors import InputError
from harness.inputs import limits
from harness.inputs.records import Post
from harness.inputs.rows import Row
from harness.inputs.uploads import get_uploaded_name, open_uploaded_rows
from harness.reports.audit import create_thumbnail
from harness.reports.review import NOT_JUDGED, Labels, ReviewPost
from harness.tasks.base import Example
from harness.tasks.hashtags.schema import HashtagExample, HashtagLabels, HashtagPrediction
from harness.tasks.hashtags.verdicts import shift_log_odds
from harness.ui.model_pool import ModelPool
from harness.utils.hashing import compute_hash
from harness.utils.preemption import iter_preemptible
from harness.utils.progress import track_progress

# A batch's images are decoded together, and other jobs can run between batches.
BATCH_SIZE = 2
ADAPTER_CARD_NAME = "hashtags-taught"
ADAPTED_MODEL_NAME = "hashtags-mine"


@dataclass(frozen=True)
class FeedItem:
    """What a session retains of one row. It refers to no uploaded file.

    Attributes:
        entry: The row's entry, with its image paths relative to the upload.
        post: The post with embeddings in place of pixels, or None if the row was not scored.
    """

    entry: AuditEntry
    review_post: ReviewPost
    post: Post | None = None


@dataclass(frozen=True)
class AuditedFeed:
    """The session state after an audit. Post number N of the page is `items[N - 1]`.

    Attributes:
        model_name: The model of the first verdicts.
        is_adapted: Whether the verdicts are those of that model adapted to the visitor's labels.
    """

    hashtag: str
    model_name: str
    items: list[FeedItem]
    is_adapted: bool = False


def audit_files(auditor: HashtagAuditor, paths: Sequence[Path]) -> AuditedFeed:
    """Audit the posts in the uploaded `paths`.

    Raises:
        InputError: The upload is unreadable or too large, or none of its posts could be scored.
    """
    with open_uploaded_rows(paths, auditor.model.task.read_rows, limits.MAX_AUDIT_POSTS) as rows:
        items = list(_iter_items(auditor, rows))
    if not any(item.post for item in items):
        reason = items[0].review_post.note if items else "It has none."
        raise InputError(f"No post of the upload could be judged. {reason}")
    return AuditedFeed(auditor.hashtag, auditor.model.card.name, items)


def adapt_feed(models: ModelPool, feed: AuditedFeed, labels: Labels) -> tuple[AuditedFeed, bytes]:
    """Train an adapter on every labelled post. Return the rescored feed, and a ZIP archive of the model."""
    examples: list[HashtagExample] = []
    for number, item in enumerate(feed.items, 1):
        if item.post and "verdict" in item.entry and item.review_post.key in labels:
            tag_labels = HashtagLabels(hashtags={item.entry["hashtag"]: int(labels[item.review_post.key])})
            examples.append(Example(str(number), item.post, tag_labels, str(number), USER_DATA_SOURCE))
    if not examples:
        raise InputError("Mark at least one verdict first.")
    model, archive = _train_adapter(models, examples)
    items = [_rescore_item(model, item) for item in iter_preemptible(feed.items)]
    return replace(feed, items=items, is_adapted=True), archive


def _iter_items(auditor: HashtagAuditor, rows: Sequence[Row]) -> Iterator[FeedItem]:
    # `batched` must read the generator: Gradio's progress iterator raises if it is read after its end.
    for batch in batched(iter_preemptible(track_progress(rows, "Posts")), BATCH_SIZE, strict=False):
        for row, (entry, post) in zip(batch, auditor.audit_rows(batch), strict=True):
            if "verdict" in entry and post:
                yield _create_scored_item(auditor.model, row, entry, post)
            else:
                note = str(entry.get("error") or entry.get("skipped"))
                yield FeedItem(entry, ReviewPost.create("", row.id, "", NOT_JUDGED, note=note))


def _create_scored_item(model: Model, row: Row, finding: AuditFinding, post: Post) -> FeedItem:
    image_index = finding["boxes"][0]["picture"] if finding["boxes"] else 0
    thumbnail = create_thumbnail(post.images[image_index]) if post.images else None
    uploaded_label = None
    with suppress(InputError):  # The table's `label` column may be about something else.
        uploaded_label = model.task.parse_labels(row).get("hashtags", {}).get(finding["hashtag"])
    review_post = ReviewPost.create(
        compute_hash(finding["hashtag"], post.text, thumbnail and thumbnail.url),
        row.id,
        post.text,
        finding["verdict"],
        score=finding["probability"],
        uploaded_label=None if uploaded_label is None else bool(uploaded_label),
        thumbnail=thumbnail,
        boxes=finding["boxes"],
    )
    entry: AuditFinding = {
        **finding,
        "image": finding["image"] and get_uploaded_name(Path(finding["image"])),
        "more_images": [get_uploaded_name(Path(path)) for path in finding["more_images"] or ()] or None,
    }
    embedded_images = [model.runtime.feature_cache.detach_embeddings(image) for image in post.images]
    return FeedItem(entry, review_post, Post.from_images(post.text, embedded_images, hashtags=post.hashtags))


def _train_adapter(models: ModelPool, examples: list[HashtagExample]) -> tuple[Model, bytes]:
    """Train in a temporary workspace. Return the loaded model, and a ZIP archive of its directory."""
    with TemporaryDirectory() as workspace:
        catalog = Catalog(workspace)
        create_model = partial(
            Model, catalog=catalog, precision=models.precision, feature_cache=models.feature_cache
        )
        untrained_model = create_model(catalog.get_model_card(ADAPTER_CARD_NAME))
        model_directory = train_model(untrained_model, Path("corrections"), ADAPTED_MODEL_NAME, examples)
        model = create_model(catalog.get_model_card(model_directory.name))
        _ = model.method  # The weights must be loaded before the workspace is deleted.
        archive_path = shutil.make_archive(f"{workspace}/model", "zip", workspace, "models")
        return model, Path(archive_path).read_bytes()


def _rescore_item(model: Model, item: FeedItem) -> FeedItem:
    if item.post is None or "verdict" not in item.entry:
        return item
    prediction: HashtagPrediction = model.predict_records([item.post])[0]
    # Faces and logos cannot be detected again without pixels, so the audit's gallery evidence is reused.
    result = shift_log_odds(prediction["hashtags"][0], "gallery", item.entry["gallery"] or 0)
    finding: AuditFinding = {**item.entry, "probability": result["match"], "verdict": result["verdict"]}
    return FeedItem(finding, item.review_post.revise(result["verdict"], result["match"]), item.post)
