"""The values that identify a row's input, by which an interrupted run finds the results that it can reuse."""

from pathlib import Path

from harness.errors import InputError
from harness.inputs.rows import Row


def get_row_state(row: Row) -> object:
    """Return the row's values, with the size and modification time of each image file."""
    try:
        additional_images = row.get_texts("more_images") if "more_images" in row.fields else []
    except InputError:  # The field holds decoded images, or is invalid, which parsing reports.
        additional_images = []
    sources = (row.fields.get("image"), *additional_images)
    paths = [row.directory / source for source in sources if isinstance(source, str | Path)]
    stats = [path.stat() for path in paths if path.is_file()]
    file_states = [(stat.st_size, stat.st_mtime_ns) for stat in stats]
    return row.id, dict(row.fields), file_states, row.error, dict(row.notes)
