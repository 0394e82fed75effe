"""Datasets of posts, labelled with the hashtags that their authors gave them."""

import random
from itertools import chain, repeat
from pathlib import Path

from harness.catalog.builders import (
    BuildContext,
    DatasetRows,
    get_stored_path,
    read_lines,
    sample_held_out_groups,
)
from harness.catalog.builders.audience import ENGAGEMENT_TEST_FRACTION, load_instagram_posts
from harness.catalog.builders.ordinary_images import is_image_file
from harness.inputs.hashtags import find_hashtags
from harness.inputs.records import Post
from harness.tasks.audience.text import extract_topical_hashtags, get_plain_text, tokenize_words
from harness.utils.hashing import compute_file_hash

IMAGE_ID_PREFIX = "IMGID:"
# Weak labels are of little use for validation.
WEAK_VALIDATION_FRACTION = 0.02


def build_caption_tags(context: BuildContext) -> DatasetRows:
    """Instagram captions without hashtags and mentions, labelled with their topical hashtags."""
    posts, _ = load_instagram_posts(context)
    test_accounts = sample_held_out_groups([post["group"] for post in posts], ENGAGEMENT_TEST_FRACTION)
    for post in posts:
        record = Post(post["caption"])
        hashtags = extract_topical_hashtags(record)
        text = get_plain_text(record)
        if hashtags and tokenize_words(text):
            yield {
                "split": "test" if post["group"] in test_accounts else "train",
                "id": post["id"],
                "group": post["group"],
                "caption": text,
                "suggested_hashtags": hashtags,
            }


def build_photo_tags(context: BuildContext) -> DatasetRows:
    """The distinct images of Twitter-2015 and Twitter-2017, labelled with their tweets' topical hashtags."""
    for split, path, text in _load_tagged_tweets(context):
        hashtags = extract_topical_hashtags(Post(text))
        yield {
            "split": split,
            "id": path.stem,
            "image": get_stored_path(path),
            "suggested_hashtags": hashtags,
        }


def build_tweet_matches(context: BuildContext) -> DatasetRows:
    """The tweets of `build_photo_tags` outside its test split. Each topical hashtag counts as a match."""
    for split, path, text in _load_tagged_tweets(context):
        if split != "test":
            post = {"split": split, "id": path.stem, "image": get_stored_path(path), "caption": text}
            yield {**post, "match": extract_topical_hashtags(Post(text))}


def build_caption_matches(context: BuildContext) -> DatasetRows:
    """The captions of `build_caption_tags` outside its test split. Each topical hashtag counts as a match.

    A post with more than the option `max_hashtags` is left out, since its hashtags often do not fit.
    """
    posts, _ = load_instagram_posts(context)
    test_accounts = sample_held_out_groups([post["group"] for post in posts], ENGAGEMENT_TEST_FRACTION)
    posts = [post for post in posts if post["group"] not in test_accounts]
    validation_accounts = sample_held_out_groups([post["group"] for post in posts], WEAK_VALIDATION_FRACTION)
    for post in posts:
        hashtags = extract_topical_hashtags(Post(post["caption"]))
        if hashtags and len(find_hashtags(post["caption"])) <= context.get_option("max_hashtags"):
            split = "validation" if post["group"] in validation_accounts else "train"
            fields = {name: post[name] for name in ("id", "group", "caption")}
            yield {"split": split, **fields, "match": hashtags}


def _load_tagged_tweets(context: BuildContext) -> list[tuple[str, Path, str]]:
    """Return the split, image and text of each tweet that has a topical hashtag and a distinct image."""
    texts_by_path: dict[str, str] = {}
    for text_path in sorted(context.fetch_source("tweets").glob("data/twitter*/*.txt")):
        for image_id, text in _read_tweets(text_path).items():
            if extract_topical_hashtags(Post(text)):
                texts_by_path[f"{text_path.parent.name}_images/{image_id}.jpg"] = text

    image_directory = context.fetch_source("images", list(texts_by_path))
    tweets_by_digest: dict[str, tuple[Path, str]] = {}
    for relative_path, text in texts_by_path.items():
        path = image_directory / relative_path
        if is_image_file(path):
            tweets_by_digest.setdefault(compute_file_hash(path), (path, text))

    tweets = list(tweets_by_digest.values())
    random.Random(0).shuffle(tweets)
    splits = chain(
        repeat("test", context.get_option("test_size")),
        repeat("validation", context.get_option("validation_size")),
        repeat("train"),
    )
    return [(split, path, text) for (path, text), split in zip(tweets, splits, strict=False)]


def _read_tweets(path: Path) -> dict[str, str]:
    """Return each tweet's text by image id, from a CoNLL file with a token and its entity label per line."""
    tokens_by_image_id: dict[str, list[str]] = {}
    tokens: list[str] = []
    for line in read_lines(path):
        if line.startswith(IMAGE_ID_PREFIX):
            tokens = tokens_by_image_id[line.removeprefix(IMAGE_ID_PREFIX).strip()] = []
        else:
            tokens.append(line.partition("\t")[0])
    # Twitter-2017 has "#" as a separate token.
    return {image_id: " ".join(tokens).replace("# ", "#") for image_id, tokens in tokens_by_image_id.items()}
