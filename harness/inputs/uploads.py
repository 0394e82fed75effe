"""Read a visitor's uploaded files as rows that are confined to a temporary directory."""

import shutil
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from harness.errors import InputError
from harness.inputs import limits
from harness.inputs.files import list_visible_files
from harness.inputs.images import ImageInput, ImageSource
from harness.inputs.rows import Row
from harness.utils.preemption import iter_preemptible

UPLOAD_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".jsonl", ".ndjson")
TEMPORARY_DIRECTORY_PREFIX = "modharness-upload-"
METADATA_SUFFIXES = (".json", ".js")


@contextmanager
def open_uploaded_rows(
    files: Sequence[Path], read_rows: Callable[[Path], Iterator[Row]], max_rows: int
) -> Iterator[list[Row]]:
    """Yield the rows of an upload. They can open only the uploaded images, until the block exits.

    Args:
        files: The uploaded files. ZIP archives are extracted.
        read_rows: Reads the upload's table if it has one, and otherwise its directory.
        max_rows: More rows than this raise `InputError`.
    """
    with TemporaryDirectory(prefix=TEMPORARY_DIRECTORY_PREFIX) as temporary_directory:
        directory = Path(temporary_directory, "upload").resolve()
        _copy_uploads(files, directory)
        input_path = _select_input_path(directory)
        try:
            rows = list(islice(iter_preemptible(read_rows(input_path)), max_rows + 1))
        except InputError as error:
            raise InputError(str(error).replace(str(directory), "The upload")) from error
        limits.enforce_limit(len(rows), max_rows, "The upload", "posts or more")
        open_image = partial(_open_confined_image, directory)
        yield [replace(row, open_image=open_image) for row in rows]


def get_uploaded_name(path: Path) -> str:
    """Return the path of an image of `open_uploaded_rows` relative to the upload, as a table names it."""
    # `parents` starts at the innermost directory, whose name the visitor chooses.
    directory = next(
        parent
        for parent in reversed(path.parents)
        if parent.parent.name.startswith(TEMPORARY_DIRECTORY_PREFIX)
    )
    return path.relative_to(directory).as_posix()


def validate_uploaded_table(path: Path) -> None:
    """Raise `InputError` unless `path` has a supported table suffix and is within the size limit."""
    if path.suffix.lower() not in UPLOAD_TABLE_SUFFIXES:
        raise InputError(f"{path.name} is not a CSV, Excel or JSON Lines table.")
    byte_count = _get_uncompressed_size(path) if zipfile.is_zipfile(path) else path.stat().st_size
    limits.enforce_limit(byte_count, limits.MAX_METADATA_BYTES, path.name, "bytes")


def _open_confined_image(directory: Path, source: ImageSource) -> ImageInput:
    is_uploaded_file = (
        isinstance(source, Path)
        and "\0" not in str(source)
        and source.resolve().is_relative_to(directory)
        and source.is_file()
    )
    if not is_uploaded_file:
        raise InputError(f"The image '{Path(str(source)).name}' is not among the uploaded files.")
    return ImageInput(source).preload()


def _select_input_path(directory: Path) -> Path:
    """Return the one table in `directory`, or else `directory`, after checking the file sizes."""
    files = list_visible_files(directory)
    tables = [path for path in files if path.suffix.lower() in UPLOAD_TABLE_SUFFIXES]
    if len(tables) > 1:
        raise InputError(f"Upload one table at a time. The upload has {len(tables)}.")
    if tables:
        validate_uploaded_table(tables[0])
    for path in files:
        if path.suffix.lower() in METADATA_SUFFIXES:
            limits.enforce_limit(path.stat().st_size, limits.MAX_METADATA_BYTES, path.name, "bytes")
    return tables[0] if tables else directory


def _copy_uploads(files: Sequence[Path], directory: Path) -> None:
    directory.mkdir()
    archives = [path for path in files if path.suffix.lower() == ".zip"]
    plain_files = [path for path in files if path not in archives]
    try:
        byte_count = sum(map(_get_uncompressed_size, archives))
        byte_count += sum(path.stat().st_size for path in plain_files)
        limits.enforce_limit(byte_count, limits.MAX_UPLOAD_BYTES, "The upload", "bytes when unpacked")
        for index, path in enumerate(archives):
            output_directory = directory / str(index) if len(archives) > 1 else directory
            _extract_archive(path, output_directory, limits.MAX_UPLOAD_FILES // len(archives))
    except (zipfile.BadZipFile, zlib.error, RuntimeError, OSError, EOFError) as error:
        raise InputError("A ZIP file could not be unpacked. It may be damaged or have a password.") from error
    for path in iter_preemptible(plain_files):
        if (directory / path.name).exists():
            raise InputError(f"Two files are named {path.name}. Upload their directories as a ZIP file.")
        shutil.copyfile(path, directory / path.name)


def _extract_archive(path: Path, output_directory: Path, max_files: int) -> None:
    with zipfile.ZipFile(path) as archive:
        members = archive.infolist()
        limits.enforce_limit(len(members), max_files, path.name, "files")
        # `extractall` removes ".." and drive letters from member names, and creates no symbolic links.
        archive.extractall(output_directory, iter_preemptible(members))


def _get_uncompressed_size(path: Path) -> int:
    with zipfile.ZipFile(path) as archive:
        return sum(member.file_size for member in archive.infolist())
