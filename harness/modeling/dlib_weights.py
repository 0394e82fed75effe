"""Download dlib's published face models, verify them, and cache their tensors."""

import bz2
import hashlib
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from safetensors.numpy import load_file, save

from harness.errors import DownloadError
from harness.modeling.dlib_format import read_resnet, read_shape_predictor
from harness.runtime import downloads
from harness.types import Array
from harness.utils.cache import get_cache_path, load_cached

REPOSITORY = "davisking/dlib-models"
COMMIT = "fd81b6308a6a73d4ce08859eb2f4b628a21e27a2"
# Optionally names a directory of decompressed model files, which are then not downloaded.
DIRECTORY_VARIABLE = "MODHARNESS_DLIB"


class DlibModelFile(NamedTuple):
    """A file that `REPOSITORY` holds as `name` with the suffix `.bz2`. `sha256` is after decompression."""

    name: str
    sha256: str
    read_tensors: Callable[[bytes], dict[str, Array]]


SHAPE_PREDICTOR = DlibModelFile(
    "shape_predictor_5_face_landmarks.dat",
    "c4b1e9804792707d3a405c2c16a80a20269e6675021f64a41d30fffafbc41888",
    read_shape_predictor,
)
KING_RESNET = DlibModelFile(
    "dlib_face_recognition_resnet_model_v1.dat",
    "55533b28a95800a551ba546ba62fe69625c7e95a7061c338adffead08719da30",
    read_resnet,
)
TAGUCHI_RESNET = DlibModelFile(
    "taguchi_face_recognition_resnet_model_v1.dat",
    "ba6d064646e0ff0bfe9cb8b21e328cb2eb18d58ec43935a1b9e080f325b4de9e",
    read_resnet,
)


def load_tensors(model_file: DlibModelFile) -> dict[str, Array]:
    """Return the tensors of `model_file`, which is downloaded and converted on first use.

    Raises:
        DownloadError: The download failed, or the checksum differs.
    """
    cache_path = get_cache_path("downloads", f"{model_file.name}-{model_file.sha256[:16]}.safetensors")
    return load_cached(cache_path, partial(_convert_file, model_file), load_file)


def _convert_file(model_file: DlibModelFile, output_path: Path) -> None:
    directory = os.environ.get(DIRECTORY_VARIABLE)
    if directory and (local_path := Path(directory, model_file.name)).is_file():
        origin = str(local_path)
        data = local_path.read_bytes()
    else:
        origin = f"The download of {model_file.name}"
        data = _download_file(model_file.name)
    actual_sha256 = hashlib.sha256(data).hexdigest()
    if actual_sha256 != model_file.sha256:
        raise DownloadError(f"{origin} has SHA-256 {actual_sha256}, expected {model_file.sha256}.")
    output_path.write_bytes(save(model_file.read_tensors(data)))


def _download_file(name: str) -> bytes:
    compressed_data = downloads.read_repository_file(REPOSITORY, COMMIT, f"{name}.bz2")
    try:
        return bz2.decompress(compressed_data)
    except (OSError, ValueError) as error:
        raise DownloadError(f"The download of {name} is not a complete bzip2 file. Try again.") from error
