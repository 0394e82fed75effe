import pytest

import harness
from harness.catalog.cards import Catalog
from harness.evaluation.inspection import list_worst_items, load_item_inputs
from harness.evaluation.leaderboard import LeaderboardEntry, LeaderboardTable
from harness.evaluation.results import load_predictions
from harness.reports.leaderboard import render_entry


@pytest.mark.parametrize(
    ("benchmark_name", "expected_text"),
    [
        ("olid-a", "instead of"),
        ("flickr8k", "rouge_l"),
        ("meme-ocr", "word_f1"),
        ("toplogo", "boxes missed"),
        ("post-topics", "in a cluster of"),
    ],
)
def test_worst_items_are_listed_for_each_output_type(shipped_tables, benchmark_name, expected_text):
    [table] = [table for table in shipped_tables if table.benchmark.name == benchmark_name]
    errors = list_worst_items(table.benchmark, load_predictions(table.entries[0].result_path))
    assert expected_text in errors[0].description
    assert errors[0].severity >= errors[-1].severity


def test_entry_shows_images_and_escaped_texts_only_when_given(
    workspace, write_rows, cat_path, empty_cache, small_bootstrap
):
    path = write_rows([{"text": "<i>vile</i>", "image": cat_path, "hate": 1}, {"text": "kind", "hate": 0}])
    result = harness.evaluate(lambda text: 0, data=path, name="never", save=True)["rows-hate"]
    dataset_card, benchmark = Catalog().get_benchmark("rows-hate")
    entry = LeaderboardEntry(result, 1, False, "", workspace / "leaderboard/rows-hate/never.json")
    table = LeaderboardTable("tweets", benchmark, [], [], [entry], {})
    html = render_entry(table, entry, None, load_item_inputs(dataset_card, benchmark, result))
    assert "&lt;i&gt;vile" in html
    assert 'src="data:image/jpeg' in html
    assert "<img" not in render_entry(table, entry, None)
