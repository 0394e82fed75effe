import bz2
import hashlib
import shutil
import subprocess
from contextlib import nullcontext
from types import SimpleNamespace

import numpy as np
import pytest

from harness.errors import DownloadError
from harness.modeling import dlib_weights
from harness.modeling.dlib_weights import DlibModelFile, load_tensors
from harness.runtime import downloads

CONTENT = b"\x01\x02"
MODEL_FILE = DlibModelFile(
    "model.dat", hashlib.sha256(CONTENT).hexdigest(), lambda data: {"bytes": np.frombuffer(data, np.uint8)}
)


@pytest.fixture(autouse=True)
def repository_directory(empty_cache, tmp_path, monkeypatch):
    """A local git repository with `MODEL_FILE`, which replaces the one on GitHub."""
    directory = tmp_path / "repository"
    directory.mkdir()
    (directory / "model.dat.bz2").write_bytes(bz2.compress(CONTENT))
    (directory / "truncated.dat.bz2").write_bytes(bz2.compress(CONTENT)[:-4])
    git = ["git", "-C", directory, "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for arguments in (["init"], ["add", "."], ["commit", "--message", "Add models"], ["rev-parse", "HEAD"]):
        output = subprocess.check_output([*git, *arguments], text=True)
    monkeypatch.setattr(dlib_weights, "REPOSITORY", "test/models")
    monkeypatch.setattr(dlib_weights, "COMMIT", output.strip())
    monkeypatch.setenv("GIT_CONFIG_COUNT", "1")
    monkeypatch.setenv("GIT_CONFIG_KEY_0", f"url.{directory.as_uri()}.insteadOf")
    monkeypatch.setenv("GIT_CONFIG_VALUE_0", "https://github.com/test/models")
    monkeypatch.delenv("MODHARNESS_DLIB", raising=False)
    return directory


def test_load_tensors_downloads_only_once(repository_directory):
    assert load_tensors(MODEL_FILE)["bytes"].tolist() == [1, 2]
    shutil.rmtree(repository_directory)
    assert load_tensors(MODEL_FILE)["bytes"].tolist() == [1, 2]


def test_load_tensors_uses_https_without_git(monkeypatch):
    response = SimpleNamespace(raise_for_status=lambda: None, iter_content=lambda _: [bz2.compress(CONTENT)])
    url = f"https://raw.githubusercontent.com/test/models/{dlib_weights.COMMIT}/model.dat.bz2"
    responses = {url: nullcontext(response)}
    monkeypatch.setattr("requests.get", lambda url, **_: responses.pop(url))
    monkeypatch.setattr(downloads, "is_git_installed", lambda: False)
    assert load_tensors(MODEL_FILE)["bytes"].tolist() == [1, 2]
    assert not responses


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"sha256": "0" * 64}, "expected 0{64}"),
        ({"name": "truncated.dat"}, "not a complete bzip2 file"),
        ({"name": "missing.dat"}, "has no file missing.dat.bz2"),
    ],
)
def test_load_tensors_rejects_invalid_download(fields, message):
    with pytest.raises(DownloadError, match=message):
        load_tensors(MODEL_FILE._replace(**fields))


def test_load_tensors_verifies_file_in_local_directory(tmp_path, monkeypatch):
    (tmp_path / "model.dat").write_bytes(b"other")
    monkeypatch.setenv("MODHARNESS_DLIB", str(tmp_path))
    with pytest.raises(DownloadError, match=r"model\.dat has SHA-256"):
        load_tensors(MODEL_FILE)
