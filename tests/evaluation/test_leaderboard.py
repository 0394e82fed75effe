import json
import subprocess
import sys

from harness.catalog.cards import Catalog
from harness.evaluation.leaderboard import _describe_reduced_training, compute_ranks
from harness.evaluation.results import Result, find_result_paths

CATALOG = Catalog()


def test_compute_ranks_compares_with_best_result_of_rank():
    # Adjacent results differ on too few resamples, but the first is always better than the third.
    resamples = [[3, 2], [2, 2], [2, 1], [1, 1]]
    assert compute_ranks([Result.model_construct(resamples=scores) for scores in resamples]) == [1, 1, 3, 3]


def test_evaluated_models_are_ranked_with_ties(toy_dataset, small_bootstrap, run_cli, write_card):
    write_card("models", "twin", **CATALOG.models["tweets-ngram"].spec.model_dump(exclude_defaults=True))
    for name in ("tweets-majority", "tweets-ngram", "twin"):
        assert run_cli("eval", name, "--on", "toy").returncode == 0
    rows = json.loads(run_cli("board", "--format", "json", "--on", "toy").stdout)
    assert [(row["score"], row["rank"]) for row in rows] == [(1, 1), (1, 1), (0.3333, 3)]
    assert "not yet run: tweets-multilingual" in run_cli("board", "--on", "toy").stdout


def test_every_benchmark_has_two_results(shipped_tables):
    assert [table.benchmark.name for table in shipped_tables if len(table.entries) < 2] == []


def test_every_benchmark_has_result_of_default_model(shipped_tables):
    names = {
        table.benchmark.name
        for table in shipped_tables
        if not any(entry.is_default for entry in table.entries)
    }
    # The default logo model was trained on the few-shot benchmarks' brands.
    # `suggestions-embedding` wraps the audience report's suggestions, and is not a part of a default model.
    exempt_prefixes = ("toplogo-", "suggestions-")
    assert {name for name in names if not name.startswith(exempt_prefixes)} <= {"post-sentiment"}


def test_every_shipped_result_is_current_and_ranked(shipped_tables):
    entries = [entry for table in shipped_tables for entry in table.entries]
    assert len(entries) == len(find_result_paths(CATALOG))
    assert {entry.result.model for entry in entries} <= set(CATALOG.models)
    assert {entry.result_path: entry.unranked_reason for entry in entries if entry.rank is None} == {}


def test_rows_with_reduced_training_are_marked(shipped_tables):
    notes = {entry.result.model: entry.training_note for table in shipped_tables for entry in table.entries}
    assert notes["captions-lstm"] == "reduced training: 1,200 rows"
    assert notes["captions-smolvlm"] == "reduced training: at most 1,000 rows of flickr8k"
    assert notes["scam-svm"] == "reduced training: 204 rows"
    assert notes["tweets-multilingual"] is None


def test_step_limit_is_marked(shipped_tables):
    result = shipped_tables[0].entries[0].result.model_copy(update={"training": {"max_steps": 10}})
    assert _describe_reduced_training(result, None, "any") == "reduced training: at most 10 steps"


def test_board_skips_invalid_card_and_unreadable_results(run_cli, write_card, workspace):
    write_card("models", "hashtags-fusion", task="hashtags")
    directory = workspace / "leaderboard/olid-a"
    directory.mkdir(parents=True)
    (directory / "truncated.json").write_text('{"format": 1, "bench')
    (directory / "future.json").write_text('{"format": 99}')
    process = run_cli("board")
    assert process.returncode == 0
    assert "tweets-ngram" in process.stdout
    assert "skipping models/hashtags-fusion" in process.stderr
    assert "truncated.json" in process.stderr
    assert "future.json has format 99" in process.stderr


def test_board_does_not_import_torch():
    script = (
        "import sys; from harness.cli.main import main; main(['board']); assert 'torch' not in sys.modules"
    )
    assert "hashtags-fusion" in subprocess.check_output([sys.executable, "-c", script], text=True)


def test_board_compare_prints_p_value(run_cli):
    process = run_cli("board", "--on", "olid-a", "--compare", "tweets-multilingual", "tweets-majority")
    assert "p = 0.000" in process.stdout


def test_static_site_has_page_for_each_selected_row(run_cli, workspace):
    assert run_cli("board", "--format", "html", "--output", "site", "--language", "bn").returncode == 0
    index = (workspace / "site/index.html").read_text()
    assert "sentnob/tweets-ngram.html" in index
    assert "olid-a" not in index
    page = (workspace / "site/sentnob/tweets-ngram.html").read_text()
    for expected_text in ("ROC", "Reliability", "They disagree on", "--on sentnob"):
        assert expected_text in page


def test_static_site_keeps_unrelated_index_page(run_cli, workspace):
    (workspace / "index.html").write_text("<title>My home page</title>")
    assert run_cli("board", "--format", "html", "--output", ".").returncode == 2
    assert (workspace / "index.html").read_text() == "<title>My home page</title>"
