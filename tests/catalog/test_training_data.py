import pytest

import harness
from harness.catalog.cards import Catalog
from harness.catalog.datasets import load_dataset
from harness.catalog.models import Model
from harness.catalog.training_data import load_card_examples, load_user_examples, split_train_validation
from harness.errors import InputError


def test_load_card_examples_drops_duplicates_of_test_rows(toy_dataset, write_card, ngram_spec):
    write_card("models", "mine", **ngram_spec, train=[{"dataset": "toy"}])
    catalog = Catalog()
    catalog.datasets = {"toy": catalog.get_dataset_card("toy")}  # Avoids building the built-in datasets.
    all_texts = {
        example.record.text for example in load_dataset(catalog.datasets["toy"]).load_examples("train")
    }
    train_examples, _ = load_card_examples(Model(catalog.get_model_card("mine"), catalog))
    assert all_texts - {example.record.text for example in train_examples} == {"@someone VILE post, 81!"}


def test_text_training_does_not_build_image_benchmarks(toy_dataset, write_card, ngram_spec, monkeypatch):
    write_card("models", "mine", **ngram_spec, train=[{"dataset": "toy"}])
    catalog = Catalog()
    catalog.datasets = {name: catalog.get_dataset_card(name) for name in ("toy", "harmeme")}

    def load_toy_dataset(card):
        assert card.name == "toy"
        return load_dataset(card)

    monkeypatch.setattr("harness.catalog.datasets.load_dataset", load_toy_dataset)
    train_examples, _ = load_card_examples(Model(catalog.get_model_card("mine"), catalog))
    assert train_examples


def test_duplicate_user_rows_fall_in_same_split(write_rows):
    rows = [{"text": f"{word} {index}", "hate": True} for index in range(20) for word in ("post", "POST!")]
    examples = load_user_examples(harness.load("tweets-ngram"), write_rows(rows))
    train_examples, validation_examples = split_train_validation(examples)
    train_numbers = {example.record.text.split()[1] for example in train_examples}
    validation_numbers = {example.record.text.split()[1] for example in validation_examples}
    assert len(validation_numbers) == 3
    assert train_numbers.isdisjoint(validation_numbers)


def test_load_user_examples_rejects_too_few_labelled_rows(write_rows):
    path = write_rows([{"text": "Labelled", "hate": True}, {"text": "Unlabelled"}])
    with pytest.raises(InputError, match="has 1 rows with labels"):
        load_user_examples(harness.load("tweets-ngram"), path)
