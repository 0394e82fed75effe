"""Fixtures that run a built-in card's builder on made-up source files."""

import json

import openpyxl
import pytest

from harness.catalog.builders import BuildContext, hashtags, shared_sources
from harness.catalog.cards import Card, Catalog
from harness.catalog.datasets import resolve_builder


@pytest.fixture
def source_root(empty_cache, monkeypatch):
    """A directory with a subdirectory per source name, which replaces each download.

    Its subdirectory `card` replaces the directory of the card, and that of `hashtag-fit`.
    """
    root = empty_cache / "sources"

    def get_source_directory(context, name, paths=None):
        assert name in context.card.spec.sources
        return root / name

    monkeypatch.setattr(BuildContext, "fetch_source", get_source_directory)
    monkeypatch.setattr(shared_sources, "HASHTAG_FIT_DIRECTORY", root / "card")
    monkeypatch.setattr(hashtags, "HASHTAG_FIT_DIRECTORY", root / "card")
    monkeypatch.setattr(hashtags, "TRANSLATIONS_DIRECTORY", root / "card")
    return root


@pytest.fixture
def build_rows(source_root):
    """Return a function that writes `files` under `source_root`, and returns the rows of a dataset."""

    def run_builder(dataset_name, files, **options):
        for relative_path, content in files.items():
            write_source_file(source_root / relative_path, content)
        spec = Catalog().get_dataset_card(dataset_name).spec
        card = Card(source_root / "card", spec.model_copy(update={"options": spec.options | options}))
        return list(resolve_builder(spec.builder)(BuildContext(card)))

    return run_builder


def write_source_file(path, content):
    """Write a JSON value, the rows of a workbook, or text, according to the suffix of `path`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".json":
        path.write_text(json.dumps(content))
    elif path.suffix == ".xlsx":
        workbook = openpyxl.Workbook()
        for row in content:
            workbook.active.append(row)
        workbook.save(path)
    else:
        path.write_text(content, encoding="utf-8", newline="")
