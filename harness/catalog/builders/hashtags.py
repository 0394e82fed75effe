"""Datasets of posts with matching and mismatching hashtags."""

import random
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

import regex

from harness.catalog.builders import (
    BuildContext,
    DatasetRow,
    DatasetRows,
    get_stored_path,
    read_csv_rows,
)
from harness.catalog.builders.lfw import load_frequent_photos
from harness.catalog.builders.shared_sources import (
    HASHTAG_FIT_DIRECTORY,
    load_screened_posts,
    load_toplogo_photos,
)
from harness.inputs.hashtags import HASHTAG_PATTERN, find_hashtags, normalize_hashtag, strip_hashtags
from harness.utils.paths import BUILT_IN_DIRECTORY

TRANSLATIONS_DIRECTORY = BUILT_IN_DIRECTORY / "datasets" / "hashtag-en"
MAX_SHORT_CAPTION_WORDS = 3


def build_fit(context: BuildContext) -> DatasetRows:
    """The screened MVSA-Single posts, with the hashtag labels of `hashtag-fit`."""
    tags_by_post_and_label: dict[tuple[str, str], list[str]] = defaultdict(list)
    for row in read_csv_rows(HASHTAG_FIT_DIRECTORY / "labels.csv"):
        tags_by_post_and_label[row["post"], row["label"]].append(row["hashtag"])
    for post in load_screened_posts(context):
        yield {
            **post,
            "match": tags_by_post_and_label[post["id"], "match"],
            "mismatch": tags_by_post_and_label[post["id"], "mismatch"],
        }


def build_swap(context: BuildContext) -> DatasetRows:
    """Each post of `hashtag-fit`, and a copy per matching tag with that tag swapped for another post's."""
    posts = [post for post in build_fit(context) if post["match"]]
    spellings_by_post = {post["id"]: _get_tag_spellings(post["caption"]) for post in posts}
    for split in ("train", "validation", "test"):
        rng = random.Random(0)
        split_posts = [post for post in posts if post["split"] == split]
        split_tags = [spellings_by_post[post["id"]][tag] for post in split_posts for tag in post["match"]]
        for post in split_posts:
            yield {**post, "mismatch": []}
            post_tags = spellings_by_post[post["id"]]
            negative_tags = [tag for tag in split_tags if normalize_hashtag(tag) not in post_tags]
            for tag in post["match"]:
                negative_tag = rng.choice(negative_tags)
                yield {
                    **post,
                    "id": f"{post['id']}-{tag}",
                    "group": post["id"],
                    "caption": _replace_hashtags(post["caption"], {tag: negative_tag}),
                    "match": [],
                    "mismatch": [normalize_hashtag(negative_tag)],
                }


def build_translated(context: BuildContext) -> DatasetRows:
    """The rows of `hashtag-swap` that score a translated tag, in the option `language`."""
    language = context.get_option("language")
    held_out_translations, training_translations = (
        {row["hashtag"]: row.get(language) for row in read_csv_rows(TRANSLATIONS_DIRECTORY / name)}
        for name in ("translations.csv", "training_translations.csv")
    )
    training_translations |= held_out_translations
    for post in build_swap(context):
        translations = training_translations if post["split"] == "train" else held_out_translations
        labels = {
            column: [translations[tag] or tag for tag in post[column] if tag in translations]
            for column in ("match", "mismatch")
        }
        if any(labels.values()):
            yield {**post, **labels, "caption": _replace_hashtags(post["caption"], translations)}


def build_captions(context: BuildContext) -> DatasetRows:
    """The rows of `hashtag-swap` without their images."""
    for post in build_swap(context):
        is_short = len(strip_hashtags(post["caption"]).split()) <= MAX_SHORT_CAPTION_WORDS
        fields = {name: value for name, value in post.items() if name != "image"}
        yield {**fields, "slices": ["short caption" if is_short else "longer caption"]}


def build_brands(context: BuildContext) -> DatasetRows:
    """A row per TopLogo-10 photo and brand tag, so that each tag is scored without the others.

    The option `tags` maps directory names to tags. Outside the test split, only the `fitted` tags occur.
    """
    tag_by_directory: dict[str, str] = context.get_option("tags")
    fitted_tags = set(context.get_option("fitted"))
    for photo in load_toplogo_photos(context):
        true_tag = tag_by_directory[photo.path.parent.name]
        for tag in tag_by_directory.values():
            if photo.split == "test" or {true_tag, tag} <= fitted_tags:
                row = _create_tag_row(photo.split, photo.name, photo.path, tag, is_match=tag == true_tag)
                yield {**row, "slices": ["fitted brands" if tag in fitted_tags else "unseen brands"]}


def build_celebrities(context: BuildContext) -> DatasetRows:
    """A row per LFW photo and name tag. Gallery photos are also training rows."""
    photos = load_frequent_photos(context)
    tag_by_person = {photo.person: photo.person.replace(" ", "").lower() for photo in photos}
    for split, person, path in photos:
        if split == "gallery":
            yield {"split": split, "id": path.stem, "image": get_stored_path(path), "person": person}
        tag_split = "train" if split == "gallery" else split
        for tag in tag_by_person.values():
            yield _create_tag_row(tag_split, path.stem, path, tag, is_match=tag == tag_by_person[person])


def _get_tag_spellings(caption: str) -> dict[str, str]:
    """Map each normalized hashtag of `caption` to its first spelling there."""
    return {normalize_hashtag(tag): tag for tag in reversed(find_hashtags(caption))}


def _replace_hashtags(caption: str, replacements: Mapping[str, str | None]) -> str:
    """Replace each hashtag of `caption` whose normalized form has a value in `replacements`."""

    def replace_match(match: regex.Match[str]) -> str:
        replacement = replacements.get(normalize_hashtag(match[1]))
        return f"#{replacement}" if replacement else match[0]

    return HASHTAG_PATTERN.sub(replace_match, caption)


def _create_tag_row(split: str, image_name: str, image_path: Path, tag: str, *, is_match: bool) -> DatasetRow:
    return {
        "split": split,
        "id": f"{image_name}-{tag}",
        "group": image_name,
        "image": get_stored_path(image_path),
        "hashtags": [tag],
        "match": [tag] if is_match else [],
        "mismatch": [] if is_match else [tag],
    }
