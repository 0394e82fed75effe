import json
from contextlib import suppress

import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness.catalog.models import Model
from harness.cli import sharding
from harness.errors import HarnessError
from harness.inputs.rows import Row


@pytest.fixture(autouse=True, scope="module")
def small_parts():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sharding, "TEXT_ROWS_PER_PART", 3)
        yield


def run_rank(directory, texts, rank=0, process_count=1, run_state="model", failing_id=None):
    """Return the paths of the parts if they are complete, and the ids of the rows that were processed."""
    processed_ids = []

    def process_rows(rows):
        for row in rows:
            if row.id == failing_id:
                raise KeyboardInterrupt
            processed_ids.append(row.id)
            yield {"id": row.id, "text": row.fields["text"]}

    rows = (Row(index, {"text": text}) for index, text in enumerate(texts))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RANK", str(rank))
        patch.setenv("WORLD_SIZE", str(process_count))
        return sharding.write_parts(rows, process_rows, directory, run_state), processed_ids


def read_values(directory, name):
    return pq.read_table(directory)[name].to_pylist()


@settings(max_examples=15)
@given(
    row_count=st.integers(1, 20),
    process_counts=st.tuples(st.integers(1, 4), st.integers(1, 4)),
    data=st.data(),
)
def test_interrupted_run_resumes_with_each_row_once(tmp_path_factory, row_count, process_counts, data):
    directory = tmp_path_factory.mktemp("parts")
    texts = ["duplicate"] * row_count
    failing_id = data.draw(st.integers(0, row_count - 1))
    for rank in range(process_counts[0]):
        with suppress(KeyboardInterrupt):
            run_rank(directory, texts, rank, process_counts[0], failing_id=failing_id)
    assert not (directory / sharding.SUCCESS_FILE).exists()
    for rank in range(process_counts[1]):
        run_rank(directory, texts, rank, process_counts[1])
    assert (directory / sharding.SUCCESS_FILE).exists()
    assert read_values(directory, "id") == list(range(row_count))


def test_rerun_processes_only_changed_parts(tmp_path):
    run_rank(tmp_path, "abcdefghij")
    _, processed_ids = run_rank(tmp_path, "abcdEf")
    assert processed_ids == [3, 4, 5]
    assert read_values(tmp_path, "text") == list("abcdEf")


def test_rerun_with_other_state_replaces_every_part(tmp_path):
    run_rank(tmp_path, "abcd")
    assert run_rank(tmp_path, "abcd", run_state="retrained")[1] == [0, 1, 2, 3]
    assert read_values(tmp_path, "text") == list("abcd")


def test_directory_with_other_files_is_rejected(tmp_path):
    (tmp_path / "notes.txt").touch()
    with pytest.raises(HarnessError, match=r"holds notes\.txt"):
        run_rank(tmp_path, "a")


def test_predict_reports_errors_only_once_complete(
    run_cli, write_rows, constant_model_directory, monkeypatch
):
    path = write_rows([{"text": text} for text in ("a", "", "c", "d")])
    arguments = ("predict", "tweets", path, "--model", constant_model_directory)
    expected = [json.loads(line).get("hate") for line in run_cli(*arguments).stdout.splitlines()]
    monkeypatch.setenv("WORLD_SIZE", "2")
    exit_codes = []
    for rank in "01":
        monkeypatch.setenv("RANK", rank)
        exit_codes.append(run_cli(*arguments, "--output", "out.parquet").returncode)
    assert exit_codes == [0, 1]
    assert read_values("out.parquet", "hate") == expected


def test_moderate_writes_parts(run_cli, write_rows, keyword_policy_path):
    path = write_rows([{"text": f"hate={score}"} for score in (0.1, 0.1, 0.1, 0.95)])
    assert (
        run_cli("moderate", path, "--policy", keyword_policy_path, "--output", "out.parquet").returncode == 0
    )
    assert read_values("out.parquet", "decision") == ["allow", "allow", "allow", "block"]


def test_audit_of_two_processes_equals_single_process(
    run_cli, write_rows, write_card, workspace, monkeypatch
):
    write_card("models", "constant", task="hashtags", method="hashtag-constant", outputs=["hashtags"])
    prediction = {"hashtags": [{"tag": "cat", "match": 0.9, "verdict": "match"}]}
    monkeypatch.setattr(Model, "predict_records", lambda _, records: [prediction] * len(records))
    path = write_rows([{"caption": caption} for caption in ("a #cat", "b #dog", "c #cat", "d #cat", "")])
    arguments = ("audit", path, "--hashtag", "cat", "--model", "constant", "--output")
    run_cli(*arguments, "single.html")
    monkeypatch.setenv("WORLD_SIZE", "2")
    for rank in "10":
        monkeypatch.setenv("RANK", rank)
        run_cli(*arguments, "multi.html")
    assert (workspace / "multi.csv").read_text() == (workspace / "single.csv").read_text()


def test_several_processes_require_parquet_output(run_cli, constant_model_directory, monkeypatch):
    monkeypatch.setenv("WORLD_SIZE", "2")
    result = run_cli("predict", "tweets", "hello", "--model", constant_model_directory)
    assert "ends in .parquet" in result.stderr
