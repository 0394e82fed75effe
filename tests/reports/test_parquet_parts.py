import pyarrow.parquet as pq

from harness.reports.parquet_parts import unify_schemas, write_part


def test_unified_parts_read_as_one_table(tmp_path):
    parts = [
        [{"id": 1, "error": "Unreadable \udcff"}],
        [{"id": 2, "score": 0, "sentiment": {"positive": 0.5}, "tags": ["=a"], "flag": True}],
        [{"id": "x", "score": 0.25, "large": 2**70}],
    ]
    paths = [tmp_path / f"{index}.parquet" for index in range(len(parts))]
    for records, path in zip(parts, paths, strict=True):
        write_part(records, path)
    unify_schemas(paths)
    assert pq.read_table(tmp_path).to_pydict() == {
        "id": ["1", "2", "x"],
        "score": [None, 0.0, 0.25],
        "sentiment_positive": [None, 0.5, None],
        "tags": [None, '["=a"]', None],
        "flag": [None, True, None],
        "large": [None, None, str(2**70)],
        "error": ["Unreadable \\udcff", None, None],
    }
