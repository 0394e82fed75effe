"""Synthetic screenshots of harmless text, so that a meme model does not learn "has text, so is abusive"."""

import json
import random
import textwrap
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont, ImageOps

from harness.catalog.builders import BuildContext, DatasetRows, get_stored_path
from harness.catalog.cards import Catalog
from harness.catalog.datasets import compute_dataset_fingerprint, load_dataset
from harness.inputs.images import ImageInput
from harness.utils.cache import get_cache_path, get_or_create_cached

WORDS_FILE = "words.json"
WIDTH = 480
MAX_HEIGHT = 1600
MARGIN = 16
AVATAR_SIZE = 44
PHOTO_HEIGHT = 280
TEXT_LENGTHS = range(20, 200)
# The colors of the background, the text and a message bubble.
THEMES = (
    ("#ffffff", "#0f1419", "#e9e9eb"),
    ("#15202b", "#f7f9f9", "#33414e"),
    ("#ece5dd", "#111111", "#dcf8c6"),
)
ACCENT_COLOR = "#1d9bf0"
USER_NAMES = ("Sam Carter", "Priya Nair", "Daily News", "Amir Khan", "Maria Lopez", "Rahul Das", "Jo Chen")


class _Screenshot:
    """A page that is drawn from top to bottom, and records its words."""

    def __init__(self, rng: random.Random) -> None:
        self.background, self.text_color, self.bubble_color = rng.choice(THEMES)
        self.font_size = rng.randint(18, 28)
        self.image = Image.new("RGB", (WIDTH, MAX_HEIGHT), self.background)
        self.top = MARGIN
        self.texts: list[str] = []

    def add_text(
        self, text: str, left: int = MARGIN, width: int = WIDTH - 2 * MARGIN, fill: str = ""
    ) -> None:
        """Wrap `text` in a column of `width` pixels, in a bubble of the color `fill` if it is given."""
        draw = ImageDraw.Draw(self.image)
        font = ImageFont.load_default(self.font_size)
        wrapped_text = textwrap.fill(text, round(1.75 * width / self.font_size))
        x1, y1, x2, y2 = draw.textbbox((left, self.top), wrapped_text, font)
        if fill:
            draw.rounded_rectangle((x1 - 8, y1 - 8, x2 + 8, y2 + 8), radius=12, fill=fill)
        draw.text((left, self.top), wrapped_text, self.text_color, font)
        self.top = round(y2) + 24
        self.texts.append(text)

    def add_photo(self, path: Path, size: tuple[int, int]) -> None:
        """Paste the photo at the left margin, without advancing."""
        self.image.paste(ImageOps.fit(ImageInput(path).decode(), size), (MARGIN, self.top))


def build_screenshots(context: BuildContext) -> DatasetRows:
    """`image_count` screenshots, with their words as the label `picture_text`."""
    directory = get_cache_path("sources", f"screenshots-{compute_dataset_fingerprint(context.card)}")
    get_or_create_cached(directory, partial(_render_screenshots, context))
    for name, words in json.loads((directory / WORDS_FILE).read_bytes()).items():
        image = get_stored_path(directory / name)
        yield {"split": "train", "id": name, "image": image, "picture_text": words, "derogatory": False}


def _render_screenshots(context: BuildContext, directory: Path) -> None:
    catalog = Catalog()
    texts_by_dataset = []
    for name in context.get_option("text_datasets"):
        texts = set(load_dataset(catalog.get_dataset_card(name)).splits["train"]["text"])
        texts_by_dataset.append(
            sorted(text for text in texts if text.isascii() and len(text) in TEXT_LENGTHS)
        )
    photo_rows = load_dataset(catalog.get_dataset_card("harmless-images")).splits["train"]
    photo_paths = [get_cache_path("sources", path) for path in photo_rows["image"]]

    directory.mkdir()
    rng = random.Random(0)
    words_by_name = {}
    for index in range(context.get_option("image_count")):
        screenshot = _draw_screenshot(rng.choice(texts_by_dataset), photo_paths, rng)
        name = f"{index}.jpg"
        screenshot.image.crop((0, 0, WIDTH, min(MAX_HEIGHT, screenshot.top))).save(directory / name)
        words_by_name[name] = " ".join(" ".join(screenshot.texts).split())
    (directory / WORDS_FILE).write_text(json.dumps(words_by_name))


def _draw_screenshot(texts: Sequence[str], photo_paths: Sequence[Path], rng: random.Random) -> _Screenshot:
    screenshot = _Screenshot(rng)
    layout = rng.choice(["post", "post", "chat", "article"])
    if layout == "chat":
        for index in range(rng.randint(2, 4)):
            left, fill = (WIDTH // 4, ACCENT_COLOR) if index % 2 else (MARGIN, screenshot.bubble_color)
            screenshot.add_text(rng.choice(texts), left, 2 * WIDTH // 3, fill)
        return screenshot
    if layout == "post":
        screenshot.add_photo(rng.choice(photo_paths), (AVATAR_SIZE, AVATAR_SIZE))
        screenshot.add_text(rng.choice(USER_NAMES), left=2 * MARGIN + AVATAR_SIZE)
        screenshot.top += MARGIN
    screenshot.add_text(rng.choice(texts))
    if rng.random() < 0.5:
        screenshot.add_photo(rng.choice(photo_paths), (WIDTH - 2 * MARGIN, PHOTO_HEIGHT))
        screenshot.top += PHOTO_HEIGHT + MARGIN
    screenshot.font_size = 15
    if layout == "post":
        screenshot.add_text(f"{rng.randint(2, 99)} Retweets  {rng.randint(100, 999)} Likes")
    else:
        screenshot.add_text(" ".join(rng.choices(texts, k=3)))
    return screenshot
