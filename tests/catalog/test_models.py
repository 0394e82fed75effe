import json
import shutil

import datasets
import pandas
import polars
import pyarrow
import pytest

import harness
from harness.catalog import models
from harness.catalog.cards import Catalog
from harness.errors import HarnessError, InputError, NotTrainedError
from harness.inputs.records import Post
from harness.inputs.rows import Row
from harness.tasks.protocols import Clusterer, Predictor

SPEC = {"task": "hashtags", "method": "hashtag-constant", "outputs": ["hashtags"]}
TABLE_FACTORIES = [
    pandas.DataFrame,
    lambda columns: pandas.DataFrame(columns).convert_dtypes(),
    lambda columns: pyarrow.table(columns).to_pandas().set_index("id"),
    polars.DataFrame,
    polars.LazyFrame,
    pyarrow.table,
    datasets.Dataset.from_dict,
]


@pytest.fixture(scope="module")
def model(constant_model_directory):
    return harness.load(str(constant_model_directory))


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"method": "magic"}, "'magic' is not one of"),
        ({"colour": "red"}, "colour"),
        ({"format": 3}, "format"),
        ({"backbones": {"text": {"repo": "a/b", "revision": "main"}}}, "40 hexadecimal"),
        ({"method": "hashtag-fusion"}, "needs the backbone"),
        ({"train": [{"dataset": "hashtag-fit"}]}, "modharness train mine"),
    ],
)
def test_invalid_card_error_names_the_cause(write_card, fields, message):
    write_card("models", "mine", **SPEC | fields)
    with pytest.raises(HarnessError, match=message):
        harness.load("mine").predict("#tag")


def test_invalid_precision_raises():
    with pytest.raises(HarnessError, match="not 'int4'"):
        harness.load("tweets", precision="int4")


def test_card_edited_after_training_raises(workspace):
    directory = shutil.copytree(Catalog().get_model_card("hashtags").directory, workspace / "models/mine")
    card_path = directory / "README.md"
    card_path.write_text(card_path.read_text().replace("epochs: 15", "epochs: 16"))
    with pytest.raises(NotTrainedError, match="changed since it was trained"):
        harness.load("mine").predict("#tag")


@pytest.mark.parametrize(
    ("content", "message"), [(json.dumps({"format": 3}), "has format 3"), ("{", "is not a training record")]
)
def test_unreadable_training_record_raises(write_card, content, message):
    (write_card("models", "mine", **SPEC) / "training.json").write_text(content)
    with pytest.raises(HarnessError, match=message):
        harness.load("mine").predict("#tag")


def test_part_shares_feature_cache_of_parent():
    parent = harness.load("tweets")
    assert parent.get_part("text").runtime.feature_cache is parent.runtime.feature_cache


def test_get_method_checks_protocol(model):
    assert model.get_method(Predictor) is model.method
    with pytest.raises(HarnessError, match="must be a Clusterer"):
        model.get_method(Clusterer)


def test_predict_records_matches_predict(model):
    [prediction] = model.predict_records([Post("Hello")])
    assert model.predict("Hello") == [{"id": 1, **prediction}]


def test_predict_reports_unreadable_input_in_its_position(model):
    results = model.predict(["First", 5, "Third"])
    assert ["error" in result for result in results] == [False, True, False]


def test_predict_opens_local_path_from_python(model, cat_path):
    results = model.predict([cat_path, {"image": str(cat_path)}])
    assert [result.get("error") for result in results] == [None, None]


def test_predict_keeps_confinement_of_given_row(model, cat_path):
    [result] = model.predict(Row(1, {"image": str(cat_path)}))
    assert "error" in result


def test_stream_reads_one_batch_at_a_time(model, monkeypatch):
    monkeypatch.setattr(models, "TEXT_BATCH_SIZE", 2)
    texts = iter(["a", "b", "c", "d", "e"])
    next(model.stream(texts))
    assert list(texts) == ["c", "d", "e"]


@pytest.mark.parametrize("create_table", TABLE_FACTORIES)
def test_predict_returns_result_per_table_row(model, create_table):
    row_ids = [1579762797462032386, 8, 9]
    results = model.predict(
        create_table({"id": row_ids, "Tweet Text": ["A", None, None], "comments": [[], ["B"], None]})
    )
    assert [result["id"] for result in results] == row_ids
    assert ["error" in result for result in results] == [False, False, True]


def test_table_without_text_column_needs_mapping(model):
    frame = pandas.DataFrame({"Wording": ["You idiot"]})
    with pytest.raises(InputError, match="Its columns are `Wording`"):
        model.predict(frame)
    assert model.predict(frame, columns={"text": "Wording"}) == model.predict("You idiot")


def test_dataset_dict_error_lists_splits(model):
    with pytest.raises(InputError, match="splits train"):
        model.predict(datasets.DatasetDict(train=datasets.Dataset.from_dict({"text": ["A"]})))
