"""Datasets of captioned images."""

import json
import random
import re
from collections import Counter, defaultdict
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image, ImageColor

from harness.catalog.builders import (
    BuildContext,
    DatasetRows,
    get_stored_path,
    read_csv_rows,
    read_lines,
)
from harness.catalog.builders.shared_sources import load_screened_posts, load_toplogo_photos
from harness.tasks.topics import TOPICS
from harness.utils.cache import get_cache_path, get_or_create_cached
from harness.utils.hashing import compute_hash

FLICKR8K_SPLITS = {"train": "train", "validation": "dev", "test": "test"}
MIN_CAPTIONS_PER_TAG = 2
BLANK_IMAGE_SIZE = 400


def build_flickr8k(context: BuildContext) -> DatasetRows:
    """Flickr8k, with its standard splits."""
    image_directory = context.fetch_source("pictures") / "data/images"
    text_directory = context.fetch_source("captions") / "Flickr8k_text"
    captions_by_image = defaultdict(list)
    for line in read_lines(text_directory / "Flickr8k.token.txt"):
        caption_id, _, caption = line.partition("\t")
        image_name = caption_id.partition("#")[0]
        captions_by_image[image_name].append(caption.strip())
    for split, source_split in FLICKR8K_SPLITS.items():
        for image_name in map(str.strip, read_lines(text_directory / f"Flickr_8k.{source_split}Images.txt")):
            image_path = image_directory / image_name
            if image_path.is_file():  # The mirror's split files list some images that it lacks.
                yield {
                    "split": split,
                    "id": image_name,
                    "image": get_stored_path(image_path),
                    "captions": captions_by_image[image_name],
                }


def build_everyday(context: BuildContext) -> DatasetRows:
    """The captions in the card's `captions.csv`, of images from MVSA-Single and TopLogo-10."""
    images_by_source = {
        "mvsa": {post["id"]: post["image"] for post in load_screened_posts(context)},
        "toplogo": {photo.name: get_stored_path(photo.path) for photo in load_toplogo_photos(context)},
    }
    for row in read_csv_rows(context.card.directory / "captions.csv"):
        image = images_by_source[row["source"]][row["picture"]]
        yield {"split": "train", "id": row["picture"], "image": image, "captions": [row["caption"]]}


def build_varied(context: BuildContext) -> DatasetRows:
    """The captions in the card's `captions.csv`, each of the image at `path` in the source `source`."""
    rows = read_csv_rows(context.card.directory / "captions.csv")
    for source_name in dict.fromkeys(row["source"] for row in rows):
        source_rows = [row for row in rows if row["source"] == source_name]
        directory = context.fetch_source(source_name, [row["path"] for row in source_rows])
        for row in source_rows:
            image_path = directory / row["path"]
            yield {
                "split": row["split"],
                "id": f"{source_name}-{image_path.stem}",
                "image": get_stored_path(image_path),
                "captions": [row["caption"]],
            }


def build_coco(context: BuildContext) -> DatasetRows:
    """COCO-MINI's validation photos as the test split, and other COCO photos as the validation split."""
    mini_directory = context.fetch_source("mini")
    subsets = [
        ("test", mini_directory / "val2017", mini_directory / "annotations/captions_val2017.json"),
        ("validation", mini_directory / "train2017", mini_directory / "annotations/captions_train2017.json"),
        (
            "validation",
            context.fetch_source("photos") / "object_detection/images/val2017",
            context.fetch_source("captions") / "captions_val2017.json",
        ),
    ]
    used_ids = set()
    for split, image_directory, annotations_path in subsets:
        captions_by_id = _read_coco_captions(annotations_path)
        for image_path in sorted(image_directory.glob("*.jpg")):
            image_id = int(image_path.stem)
            if image_id in captions_by_id and image_id not in used_ids:
                used_ids.add(image_id)
                image = get_stored_path(image_path)
                yield {"split": split, "id": image_id, "image": image, "captions": captions_by_id[image_id]}


def build_social(context: BuildContext) -> DatasetRows:
    """The images in the card's `images.csv`, and the blank images that its `blanks.csv` specifies."""
    rows = read_csv_rows(context.card.directory / "images.csv")
    image_directory = context.fetch_source("images", [row["path"] for row in rows])
    for row in rows:
        yield {
            "split": row["split"],
            "id": Path(row["path"]).stem,
            "image": get_stored_path(image_directory / row["path"]),
            "captions": list(filter(None, [row["caption_1"], row["caption_2"], row["other_objects"]])),
            "slices": [row["slice"]],
        }
    blank_rows = read_csv_rows(context.card.directory / "blanks.csv")
    blank_directory = get_or_create_cached(
        get_cache_path("sources", f"blank-images-{compute_hash(blank_rows)}"),
        partial(_write_blank_images, blank_rows),
    )
    for index, row in enumerate(blank_rows):
        yield {
            "split": row["split"],
            "id": f"blank-{index}",
            "image": get_stored_path(blank_directory / f"{index}.png"),
            "captions": [f"A plain {row['name']} background.", "A blank picture with nothing in it."],
            "slices": ["blank"],
        }


def build_caption_tags(context: BuildContext) -> DatasetRows:
    """Flickr8k's training photos, each with a tag that several of its captions name, and one that none does.

    The option `photos_per_tag` limits each matching tag, since half of the photos show dogs.
    """
    rng = random.Random(0)
    tags = [topic for topic in TOPICS["things"] if topic.isalpha()]
    max_photos = context.get_option("photos_per_tag")
    photo_counts: Counter[str] = Counter()
    for photo in build_flickr8k(context):
        if photo["split"] != "train":
            continue
        caption_counts: Counter[str] = Counter()
        for caption in photo["captions"]:
            caption_counts.update(set(re.findall(r"\w+", caption.lower())))
        candidates = [
            tag
            for tag in tags
            if caption_counts[tag] >= MIN_CAPTIONS_PER_TAG and photo_counts[tag] < max_photos
        ]
        if not candidates:
            continue
        positive_tag = min(candidates, key=photo_counts.__getitem__)
        photo_counts[positive_tag] += 1
        negative_tag = rng.choice([tag for tag in tags if tag not in caption_counts])
        post = {"split": "train", "group": photo["id"], "image": photo["image"]}
        yield {**post, "id": f"{photo['id']}-{positive_tag}", "match": [positive_tag], "mismatch": []}
        yield {**post, "id": f"{photo['id']}-{negative_tag}", "match": [], "mismatch": [negative_tag]}


def _write_blank_images(rows: list[dict[str, str]], directory: Path) -> None:
    """Write each row as a vertical gradient, plus Gaussian noise whose standard deviation is `noise`."""
    directory.mkdir()
    rng = np.random.RandomState(0)  # The stream of the legacy generator is the same in every NumPy version.
    for index, row in enumerate(rows):
        top_color, bottom_color = (ImageColor.getrgb(row[column]) for column in ("top_color", "bottom_color"))
        gradient = np.linspace(top_color, bottom_color, BLANK_IMAGE_SIZE)[:, None]
        pixels = gradient + rng.normal(0, float(row["noise"]), (BLANK_IMAGE_SIZE, BLANK_IMAGE_SIZE, 3))
        Image.fromarray(pixels.round().clip(0, 255).astype(np.uint8)).save(directory / f"{index}.png")


def _read_coco_captions(annotations_path: Path) -> dict[int, list[str]]:
    """Return the captions in a COCO annotation file, by image id."""
    captions_by_id = defaultdict(list)
    for annotation in json.loads(annotations_path.read_bytes())["annotations"]:
        captions_by_id[annotation["image_id"]].append(annotation["caption"].strip())
    return captions_by_id
