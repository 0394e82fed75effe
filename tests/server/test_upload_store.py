import subprocess
import sys

import pytest

from harness.errors import HarnessError, InputError
from harness.server.upload_store import UploadStore


@pytest.fixture
def store(tmp_path):
    store = UploadStore(tmp_path / "uploads")
    yield store
    store.close()


def test_expired_files_of_every_process_are_deleted(store):
    root_directory = store.directory.parent
    (root_directory / "killed").mkdir()
    paths = [store.directory / "a.jpg", root_directory / "killed/b.jpg"]
    for path in paths:
        path.write_bytes(b"x")
    store.delete_expired(60)
    assert all(path.exists() for path in paths)
    store.delete_expired(0)
    assert list(root_directory.rglob("*")) == [store.directory]


def test_uploads_are_deleted_at_exit(tmp_path):
    code = (
        "import sys, pathlib; from harness.server.upload_store import UploadStore; "
        "store = UploadStore(pathlib.Path(sys.argv[1])); (store.directory / 'a.jpg').touch()"
    )
    subprocess.run([sys.executable, "-c", code, tmp_path], check=True)
    assert list(tmp_path.iterdir()) == []


def test_existing_root_directory_is_made_private(tmp_path):
    tmp_path.chmod(0o777)
    UploadStore(tmp_path).close()
    assert tmp_path.stat().st_mode & 0o777 == 0o700


def test_symlinked_root_directory_is_refused(tmp_path):
    (tmp_path / "link").symlink_to(tmp_path)
    with pytest.raises(HarnessError, match="symbolic link"):
        UploadStore(tmp_path / "link")


def test_path_outside_store_is_refused(store, tmp_path):
    (tmp_path / "secret.txt").touch()
    with pytest.raises(InputError, match="was not uploaded"):
        store.resolve_upload(f"{store.directory}/../../secret.txt")
