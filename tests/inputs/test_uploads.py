import zipfile

import pytest

from harness.errors import InputError
from harness.inputs import limits
from harness.inputs.uploads import get_uploaded_name, open_uploaded_rows
from harness.tasks.registry import create_task


def open_upload(*files):
    return open_uploaded_rows(files, create_task("hashtags").read_rows, max_rows=3)


def test_rows_open_only_uploaded_images(write_file, write_image):
    image_file = write_image("a.png")
    table = write_file("posts.csv", f"image,caption\n{image_file},#a\n../../x.png,#a\na.png,#a\n")
    with open_upload(table, image_file) as (absolute_row, traversal_row, valid_row):
        for row in (absolute_row, traversal_row):
            with pytest.raises(InputError, match="not among the uploaded files"):
                row.get_image()
        assert valid_row.get_image().name == "a.png"


def test_archive_is_extracted_inside_temporary_directory(tmp_path, write_file):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("../outside.png", "x")
    with open_upload(write_file("posts.csv", "caption\n#a\n"), tmp_path / "a.zip") as [row]:
        assert (row.directory / "outside.png").exists()
    assert not row.directory.exists()


def test_archive_over_size_limit_is_not_extracted(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UPLOAD_BYTES", 10_000)
    with zipfile.ZipFile(tmp_path / "large.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.jpg", bytes(100_000))
    with pytest.raises(InputError, match="bytes when unpacked"), open_upload(tmp_path / "large.zip"):
        pass


def test_uploaded_name_is_relative_to_upload(tmp_path, write_image):
    with zipfile.ZipFile(tmp_path / "feed.zip", "w") as archive:
        archive.write(write_image("a.png"), "modharness-upload-x/upload/a.png")
    with open_upload(tmp_path / "feed.zip") as [row]:
        assert get_uploaded_name(row.get_image().source) == "modharness-upload-x/upload/a.png"
