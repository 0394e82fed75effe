from copy import copy

import datasets
from datasets.fingerprint import Hasher

import harness


def test_model_predicts_in_dataset_map_workers(constant_model_directory):
    model = harness.load(str(constant_model_directory))
    [expected] = model.predict("loaded before the workers start")
    dataset = datasets.Dataset.from_dict({"text": list("abcd")}).map(
        lambda texts: {"hate": [result["hate"] for result in model.predict(texts)]},
        input_columns="text",
        batched=True,
        num_proc=2,
    )
    assert dataset["hate"] == [expected["hate"]] * 4


def test_loading_does_not_change_dataset_fingerprint(constant_model_directory):
    model = harness.load(str(constant_model_directory))
    fingerprint = Hasher.hash(model)
    model.predict("hello")
    assert Hasher.hash(model) == fingerprint


def test_copy_shares_loaded_method(constant_model_directory):
    model = harness.load(str(constant_model_directory))
    method = model.method
    assert copy(model).method is method
