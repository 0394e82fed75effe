"""Images that a builder derives from a source's files. They are cached beside the checkouts."""

from collections.abc import Callable, Sequence
from pathlib import Path

from PIL import Image

from harness.catalog.builders import get_stored_path
from harness.inputs.color import convert_to_rgb
from harness.utils.cache import get_cache_path, get_or_create_cached
from harness.utils.hashing import compute_hash

# Small copies decode several times faster, and this exceeds the logo detector's input size.
MAX_TRAINING_IMAGE_SIZE = 512
JPEG_QUALITY = 85


def derive_images(
    source_paths: Sequence[Path], suffix: str, convert: Callable[[Path, Path], None]
) -> list[Path]:
    """Return the path of an image derived from each of `source_paths`, creating them all once.

    Args:
        source_paths: Files in the source cache.
        suffix: The suffix of the derived files.
        convert: Reads its first argument and writes its second.
    """
    names = [f"{compute_hash(get_stored_path(path))}{suffix}" for path in source_paths]

    def write_images(output_directory: Path) -> None:
        output_directory.mkdir()
        for path, name in zip(source_paths, names, strict=True):
            convert(path, output_directory / name)

    directory = get_or_create_cached(
        get_cache_path("sources", f"derived-{compute_hash(names)}"), write_images
    )
    return [directory / name for name in names]


def downscale_images(source_paths: Sequence[Path]) -> list[Path]:
    """Return JPEG copies of at most `MAX_TRAINING_IMAGE_SIZE` pixels, without any EXIF orientation."""
    return derive_images(source_paths, ".jpg", _write_downscaled_copy)


def _write_downscaled_copy(source_path: Path, output_path: Path) -> None:
    size = (MAX_TRAINING_IMAGE_SIZE, MAX_TRAINING_IMAGE_SIZE)
    with Image.open(source_path) as image:
        image.draft(None, size)
        rgb_image = convert_to_rgb(image)
        rgb_image.thumbnail(size, Image.Resampling.BILINEAR)
        rgb_image.save(output_path, quality=JPEG_QUALITY)
