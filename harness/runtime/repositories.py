"""Download files of a GitHub repository at a pinned commit, with a sparse checkout."""

import logging
import os
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from harness.errors import DownloadError
from harness.utils.atomic import remove_directory

logger = logging.getLogger(__name__)

MAX_ERROR_CHARACTERS = 400


def is_git_installed() -> bool:
    """Return whether `check_out_paths` can run."""
    return shutil.which("git") is not None


def check_out_paths(repo: str, commit: str, paths: Sequence[str], output_directory: Path) -> None:
    """Write `paths` of `repo` to `output_directory`. git verifies each file against `commit`.

    Args:
        repo: A GitHub repository, as `owner/name`.
        paths: Sparse-checkout patterns, relative to the repository root. A leading `!` excludes.
        output_directory: Must not exist.

    Raises:
        DownloadError: git is not installed, or the download failed.
    """
    if not is_git_installed():
        raise DownloadError(f"{repo} is downloaded with git, which is not installed.")
    logger.info("Fetching %s (once).", f"{paths[0]} from {repo}" if len(paths) == 1 else repo)
    output_directory.mkdir()
    git_options = ["-C", str(output_directory), "-c", "core.autocrlf=false", "-c", "core.symlinks=false"]

    def run_git(*arguments: str, stdin: str | None = None) -> None:
        process = subprocess.run(
            ["git", *git_options, *arguments],
            input=stdin,
            text=True,
            capture_output=True,
            env={**os.environ, "GIT_TERMINAL_PROMPT": "0"},
            check=False,
        )
        if process.returncode or "error:" in process.stderr:
            reason = process.stderr.strip()[-MAX_ERROR_CHARACTERS:]
            raise DownloadError(f"Could not download {repo}: {reason}")

    # A leading slash anchors each pattern at the repository root.
    patterns = [f"!/{path[1:]}" if path.startswith("!") else f"/{path}" for path in paths]
    run_git("init", "--quiet")
    run_git("remote", "add", "origin", f"https://github.com/{repo}")
    run_git("sparse-checkout", "set", "--no-cone", "--stdin", stdin="\n".join(patterns))
    run_git("fetch", "--quiet", "--depth=1", "--filter=blob:none", "origin", commit)
    run_git("checkout", "--quiet", commit)
    remove_directory(output_directory / ".git")
