"""Parse a row once into the records that all of a policy's models share."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

from harness.errors import InputError
from harness.inputs import aliases, limits
from harness.inputs.images import ImageInput
from harness.inputs.metadata import read_metadata
from harness.inputs.records import Post, Profile
from harness.inputs.row_factory import create_row
from harness.inputs.rows import Row
from harness.inputs.schema import ColumnSchema
from harness.inputs.token_count import enforce_token_limit
from harness.inputs.values import is_blank, is_missing
from harness.tasks.base import PostInput
from harness.tasks.hashtags.task import select_tags
from harness.tasks.profiles.schema import COUNT_COLUMNS, FLAG_COLUMNS, RATE_COLUMNS
from harness.tasks.profiles.task import ProfileTask
from harness.tasks.tweets.task import TweetTask

# Beside a post's own columns, `likes` and `media` belong to the post and not to its account.
ACCOUNT_COLUMNS = tuple(
    name for name in ("bio", *COUNT_COLUMNS, *FLAG_COLUMNS, *RATE_COLUMNS) if name not in ("likes", "media")
)


class PostTask(TweetTask):
    """Reads the rows of a table or an export with the columns of every check."""

    schema = ColumnSchema(
        {
            **aliases.IMAGE,
            **aliases.IMAGE_LINKS,
            **aliases.COMMENTS,
            **aliases.HASHTAGS,
            **{name: ProfileTask.schema.columns[name] for name in ACCOUNT_COLUMNS},
            **aliases.POST_METADATA,
            "avatar": (),
        },
        main_inputs=("text",),
        other_inputs=("image", "comments", "media_url", "bio", "followers"),
        text_column="text",
        groups_replies=True,
    )


@dataclass
class ParsedPost:
    """The readable inputs of a row.

    Attributes:
        post: The author's text, images and hashtags, without `comments`.
        errors: A message for each input that could not be read.
    """

    id: Any
    post: Post = field(default_factory=Post)
    comments: list[str] = field(default_factory=list)
    profile: Profile | None = None
    errors: list[str] = field(default_factory=list)

    def list_records(self) -> list[Post | Profile]:
        """Return every input as a record."""
        post = replace(self.post, comments=tuple(self.comments))
        return [post, self.profile] if self.profile else [post]

    @contextmanager
    def record_errors(self) -> Iterator[None]:
        """Append the message of an `InputError` to `errors`, so that the other inputs are still checked."""
        try:
            yield
        except InputError as error:
            self.errors.append(str(error))


def parse_post(row: Row, post_inputs: Collection[PostInput], reads_comments: bool) -> ParsedPost:
    """Return the inputs in `row`. Each image is decoded here, once.

    Args:
        post_inputs: What the policy's models score. Hashtags and the account are read only if listed.
        reads_comments: Whether a rule scores comments.
    """
    parsed = ParsedPost(row.id)
    if row.error:
        parsed.errors.append(row.error)
        return parsed
    text = ""
    images: list[ImageInput] = []
    with parsed.record_errors():
        text = row.get_text("text", "caption")
    with parsed.record_errors():
        images = _read_images(row, parsed)
    parsed.post = Post.from_images(text, images)
    if "hashtags" in post_inputs:
        with parsed.record_errors():
            # Without the row's other columns, which the hashtag task would read as labelled hashtags.
            tags = select_tags(Row(row.id, {"hashtags": row.fields.get("hashtags")}), text)
            parsed.post = replace(parsed.post, hashtags=tags, metadata=read_metadata(row))
    if reads_comments:
        with parsed.record_errors():
            comments = row.get_texts("comments")
            enforce_token_limit(comments, limits.MAX_THREAD_TOKENS, "`comments`")
            parsed.comments = comments
    if "account" in post_inputs:
        with parsed.record_errors():
            parsed.profile = _read_profile(row)
    parsed.errors += _describe_notes(PostTask().get_row_notes(row))
    if not (text or images or parsed.comments or parsed.profile or parsed.errors):
        parsed.errors.append("The post has no text, image, comment or account that the policy reads.")
    return parsed


def _read_images(row: Row, parsed: ParsedPost) -> list[ImageInput]:
    """Open each image separately, so that a corrupt one does not hide the others."""
    sources = [row.get_value(*aliases.IMAGE_COLUMNS), *row.get_additional_image_sources()]
    # Exports list links under `images`, which `media_url` already covers.
    if isinstance(row.fields.get("images"), list) and not row.get_value("media_url"):
        sources += row.fields["images"]
    sources = [source for source in sources if source is not None]
    limits.enforce_limit(len(sources), limits.MAX_POST_IMAGES, "The post", "images")
    frames: list[ImageInput] = []
    for source in sources:
        with parsed.record_errors():
            for image in replace(row, fields={"image": source}).get_images():
                frames += image.sample_frames(limits.MAX_POST_IMAGES // len(sources))
    return frames


def _read_profile(row: Row) -> Profile | None:
    """Read the nested object `account`, or else the account columns of the post's own row."""
    account = row.fields.get("account")
    if isinstance(account, Mapping):
        account_row = create_row(1, account, ProfileTask.schema, open_image=row.open_image)
        fields = dict(account_row.fields)
        fields["image"] = account_row.get_value("image", "avatar")
    else:
        fields = {name: row.fields.get(name) for name in (*ACCOUNT_COLUMNS, "username", "name")}
        fields["image"] = row.get_value("avatar")
    if isinstance(fields["image"], str) and fields["image"].startswith(("http:", "https:")):
        fields["image"] = None  # Exports link to every avatar, which is not part of the post.
    values = [fields.get(name) for name in ("image", *ACCOUNT_COLUMNS)]
    if all(is_blank(value) or is_missing(value) for value in values):
        return None
    return ProfileTask().parse_record(replace(row, fields=fields))


def _describe_notes(notes: Mapping[str, Any]) -> list[str]:
    messages = []
    if links := notes.get("unread_pictures"):
        messages.append(f"The post links to images that were not read: {len(links)}. Links are not fetched.")
    if notes.get("text_truncated"):
        messages.append("The input has only the beginning of the post's text.")
    return messages
