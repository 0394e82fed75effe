"""Download pretrained weights that are published outside the Hub, at a fixed URL or commit."""

import logging
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from harness.errors import DownloadError
from harness.runtime.repositories import check_out_paths, is_git_installed
from harness.utils.cache import get_cache_path, load_cached
from harness.utils.hashing import compute_file_hash

if TYPE_CHECKING:
    from torch import Tensor

logger = logging.getLogger(__name__)

RAW_CONTENT_URL = "https://raw.githubusercontent.com"
TIMEOUT_SECONDS = 30
CHUNK_BYTES = 2**20


def fetch_file[T](url: str, description: str, load: Callable[[Path], T]) -> T:
    """Return `load(path)` for the cached download of `url`.

    Args:
        url: The last path segment names the cache entry.
        description: Names the file in log and error messages.
        load: Reads the file. If it raises on a cached file, the file is downloaded again.

    Raises:
        DownloadError: The request failed.
    """
    cache_path = get_cache_path("downloads", url.rpartition("/")[2])
    return load_cached(cache_path, partial(_download_url, url, description), load)


def read_repository_file(repo: str, commit: str, path: str) -> bytes:
    """Return a file of the GitHub repository `repo` at `commit`, without caching it.

    The download uses git, as a dataset's does, so that git's proxies and mirrors apply. Without git it
    uses HTTPS, and nothing verifies the content.

    Raises:
        DownloadError: The download failed.
    """
    with TemporaryDirectory() as directory:
        output_path = Path(directory, "download")
        if is_git_installed():
            check_out_paths(repo, commit, [path], output_path)
            if not (output_path / path).is_file():
                raise DownloadError(f"{repo} has no file {path} at commit {commit}.")
            return (output_path / path).read_bytes()
        _download_url(f"{RAW_CONTENT_URL}/{repo}/{commit}/{path}", path, output_path)
        return output_path.read_bytes()


def fetch_verified_file(url: str, sha256: str, description: str) -> Path:
    """Return the path of the cached download of `url`, whose content has the checksum `sha256`.

    Raises:
        DownloadError: The request failed, or the checksum differs.
    """

    def verify_checksum(path: Path) -> Path:
        actual_sha256 = compute_file_hash(path)
        if actual_sha256 != sha256:
            raise DownloadError(
                f"The download of {description} has SHA-256 {actual_sha256}, expected {sha256}. Try again."
            )
        return path

    return fetch_file(url, description, verify_checksum)


def fetch_state_dict(url: str, sha256: str, description: str) -> dict[str, Tensor]:
    """Return the torch state dict at `url`.

    The legacy torch format is a pickle, which can execute code, so it is loaded only if it matches `sha256`.

    Raises:
        DownloadError: The request failed, or the checksum differs.
    """
    import torch

    path = fetch_verified_file(url, sha256, description)
    return dict(torch.load(path, map_location="cpu", weights_only=False))


def _download_url(url: str, description: str, output_path: Path) -> None:
    import requests

    logger.info("Fetching %s (once).", description)
    try:
        with requests.get(url, stream=True, timeout=TIMEOUT_SECONDS) as response:
            response.raise_for_status()
            with output_path.open("wb") as file:
                file.writelines(response.iter_content(CHUNK_BYTES))
    except requests.RequestException as error:
        raise DownloadError(
            f"Could not download {description} ({type(error).__name__}). "
            "Check the connection, or choose another model."
        ) from error
