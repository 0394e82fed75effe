import csv
import io
import re
from dataclasses import replace

import pytest

from harness.catalog.cards import Catalog
from harness.errors import HarnessError
from harness.evaluation.suites import Suite, build_suite_tables, expand_suites, load_suites
from harness.reports.leaderboard import render_leaderboard

CATALOG = Catalog()
SUITES = load_suites(CATALOG)


def test_built_in_suites_have_one_benchmark_per_dataset():
    for name, suite in SUITES.items():
        assert name not in CATALOG.benchmarks
        assert len({CATALOG.get_benchmark(name)[0].name for name in suite.benchmarks}) == len(
            suite.benchmarks
        )


def test_expand_suites_adds_ordinary_input_without_duplicates():
    assert expand_suites(CATALOG, ["bad", "tweets-bn"]) == [*SUITES["tweets-bn"].benchmarks, "ordinary-text"]


def test_suite_ranks_mean_among_models_with_every_result(shipped_tables):
    tables = [
        replace(table, entries=[entry for entry in table.entries if entry.result.model != "tweets-majority"])
        if table.benchmark.name == "bad"
        else table
        for table in shipped_tables
    ]
    [table] = build_suite_tables({"bn": SUITES["tweets-bn"]}, tables)
    assert table.missing_benchmarks["tweets-majority"] == ["bad"]
    entries = {entry.model: entry for entry in table.entries}
    assert "tweets-majority" not in entries
    entry = entries["tweets-ngram"]
    scores = [part.result.main.score for part in entry.entries]
    assert entry.score.score == pytest.approx(sum(scores) / 4, abs=1e-4)
    assert entry.score.low < entry.score.score < entry.score.high
    assert entry.rank < entries["tweets-word-list"].rank
    assert 0 < entry.false_positive_rate < 1


def test_speeds_of_different_device_classes_are_not_combined(shipped_tables):
    def set_hardware(table, hardware_by_model):
        results = {entry.result.model: entry for entry in table.entries}
        entries = [
            replace(results[model], result=results[model].result.model_copy(update={"hardware": hardware}))
            for model, hardware in hardware_by_model.items()
        ]
        return replace(table, entries=entries)

    cpu = "AMD EPYC, 2 cores, bf16"
    gpu = "NVIDIA H100 80GB HBM3"
    tables = {table.benchmark.name: table for table in shipped_tables}
    mixed_tables = [
        set_hardware(tables["bad"], {"tweets-ngram": gpu, "tweets-word-list": cpu, "tweets-majority": cpu}),
        set_hardware(
            tables["bd-shs"], {"tweets-ngram": gpu, "tweets-word-list": gpu, "tweets-majority": cpu}
        ),
    ]
    [suite_table] = build_suite_tables({"bn": Suite(summary="", benchmarks=["bad", "bd-shs"])}, mixed_tables)
    assert {
        entry.model: entry.throughput and entry.throughput.device_class for entry in suite_table.entries
    } == {
        "tweets-ngram": "GPU",
        "tweets-word-list": None,
        "tweets-majority": "2-core CPU",
    }
    html = render_leaderboard([], mixed_tables[:1])
    [plot] = re.findall(r"<figure.*?</figure>", html, re.DOTALL)
    assert "Rows per second (2-core CPU)" in plot
    assert "tweets-ngram" not in plot


def test_invalid_workspace_suite_names_its_field(workspace):
    (workspace / "leaderboard").mkdir()
    (workspace / "leaderboard/suites.yaml").write_text("mine: {summary: Mine.}")
    with pytest.raises(HarnessError, match=r"mine\.benchmarks"):
        load_suites(Catalog())


def test_board_exports_suite(run_cli, shipped_tables, monkeypatch):
    monkeypatch.setattr("harness.evaluation.leaderboard.build_tables", lambda catalog: shipped_tables)
    rows = list(csv.DictReader(io.StringIO(run_cli("board", "--on", "tweets-en", "--format", "csv").stdout)))
    assert {(row["table"], row["metric"]) for row in rows} == {("tweets-en", "mean")}
    assert r"mean (95\%) & olid-a" in run_cli("board", "--on", "tweets-en", "--format", "latex").stdout
    assert r"macro\_f1" in run_cli("board", "--on", "olid-a", "--format", "latex").stdout
    assert "| false positives |" in run_cli("board", "--format", "markdown").stdout
    assert "No benchmark passes" in run_cli("board", "--task", "logos", "--language", "bn").stdout
