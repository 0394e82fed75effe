"""Write results as Parquet files that together form one table, with the columns of the CSV export."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from harness.reports.csv_export import flatten_fields
from harness.utils.atomic import atomic_write


def write_part(records: Iterable[Mapping[str, Any]], path: Path) -> None:
    """Atomically write a row per record. Every part has the columns `id` and `error`."""
    rows = [dict(flatten_fields(record)) for record in records]
    names = dict.fromkeys(["id", *(name for row in rows for name in row), "error"])
    columns = {_escape_surrogates(name): _create_column([row.get(name) for row in rows]) for name in names}
    _write_table(pa.table(columns), path)


def unify_schemas(paths: Sequence[Path]) -> None:
    """Give every part the same columns and types, because readers use the schema of the first part."""
    schemas = [pq.read_schema(path) for path in paths]
    types_by_name: dict[str, set[pa.DataType]] = defaultdict(set)
    for schema in schemas:
        for field in schema:
            types_by_name[field.name].add(field.type)
    names = sorted(types_by_name, key=lambda name: name == "error")
    common_schema = pa.schema([(name, _find_common_type(types_by_name[name])) for name in names])
    for path, schema in zip(paths, schemas, strict=True):
        if schema == common_schema:
            continue
        table = pq.read_table(path)
        columns = [table[name] if name in schema.names else pa.nulls(len(table)) for name in names]
        _write_table(pa.table(columns, names).cast(common_schema, safe=False), path)


def read_column(paths: Sequence[Path], name: str) -> Iterable[Any]:
    """Yield the values of the column `name` in each of `paths`, in order."""
    for path in paths:
        yield from pq.read_table(path, columns=[name])[name].to_pylist()


def _create_column(values: list[Any]) -> pa.Array:
    """Return a column of booleans, numbers or text. Other values, and mixed types, become text."""
    value_types = {type(value) for value in values} - {type(None)}
    if value_types <= {bool} or all(type_ is int or issubclass(type_, float) for type_ in value_types):
        with suppress(OverflowError, pa.ArrowInvalid):  # An integer does not fit the column's type.
            return pa.array(values)
    return pa.array([None if value is None else _escape_surrogates(str(value)) for value in values])


def _find_common_type(types: set[pa.DataType]) -> pa.DataType:
    types = types - {pa.null()}
    if types == {pa.int64(), pa.float64()}:
        return pa.float64()
    return types.pop() if len(types) == 1 else pa.string()


def _escape_surrogates(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()


def _write_table(table: pa.Table, path: Path) -> None:
    with atomic_write(path) as temporary_path:
        pq.write_table(table, temporary_path)
