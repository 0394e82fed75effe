"""Download and cache a dataset's source files from GitHub."""

from functools import partial
from pathlib import Path

from harness.catalog.schema import Source
from harness.runtime.repositories import check_out_paths
from harness.utils.cache import get_cache_path, get_or_create_cached
from harness.utils.hashing import compute_hash


def fetch_source(source: Source) -> Path:
    """Return the cache directory that holds `source.paths`.

    Raises:
        DownloadError: git is not installed, or the download failed.
    """
    entry_name = f"{source.repo.replace('/', '--')}-{compute_hash(source.commit, source.paths)}"
    check_out = partial(check_out_paths, source.repo, source.commit, source.paths)
    return get_or_create_cached(get_cache_path("sources", entry_name), check_out)
