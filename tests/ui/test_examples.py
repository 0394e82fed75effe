import re

import pytest

from harness.analysis.audience.accounts import BRAND_MODEL_NAME
from harness.analysis.audience.recommendation import EMBEDDING_MODEL_NAME
from harness.catalog.cards import Catalog
from harness.evaluation.results import find_result_paths
from harness.reports.rendering import render_template
from harness.runtime.calibration_data import SAMPLE_IMAGE_NAMES
from harness.ui import examples

TAB_NAMES = list(examples.load_data("examples.yaml"))


@pytest.mark.parametrize("tab_name", TAB_NAMES)
def test_tab_has_three_languages_and_hard_case(tab_name):
    tab_examples = examples.load_examples(tab_name)
    assert {"हिन्दी", "বাংলা"} < set(tab_examples)
    assert any(example.expected for example in tab_examples.values())
    assert {example.values.get("image") for example in tab_examples.values()} <= {None, *SAMPLE_IMAGE_NAMES}


def test_hard_case_note_follows_answer():
    example = examples.load_examples("tweets")["A hard case"]
    values = {**example.values, "image": None, "comments": ""}
    assert 'data-hard-case="right"' in examples.render_hard_case("tweets", values, example.expected[0])
    assert 'data-hard-case="wrong"' in examples.render_hard_case("tweets", values, "unsure")
    assert examples.render_hard_case("tweets", values | {"text": "Edited"}, "unsure") == ""


def test_linked_leaderboard_rows_exist():
    catalog = Catalog()
    profile_parts = catalog.get_model_card("profiles").spec.parts
    model_by_task = {
        "hashtags": "hashtags",
        "text": catalog.get_model_card("tweets").spec.parts["text"],
        "memes": "tweets",
        "logos": "logos",
        "captions": profile_parts["captioner"],
        "brand": profile_parts["brand"],
        "fake": profile_parts["fake"],
        "topics": EMBEDDING_MODEL_NAME,
        "influencers": BRAND_MODEL_NAME,
    }
    links = [("", catalog.get_model_card(name).name, task_name) for task_name, name in model_by_task.items()]
    rows = re.findall(
        r'data-model="(.+?)" data-benchmark="(.+?)"', render_template("model_credit", links=links)
    )
    assert len(rows) == len(links)
    assert {(benchmark, model) for model, benchmark in rows} <= set(find_result_paths(catalog))
