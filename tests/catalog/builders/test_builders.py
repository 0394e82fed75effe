"""Every dataset builder, on a few made-up rows in its source's layout.

`cases/MODULE.yaml` has the cases of one builder module, by the name of a built-in dataset:

    files       The content of each source file, by `SOURCE/PATH`. The source `card` is the card's directory.
    shared      Entries of `shared_sources.yaml`, whose files and constants the case also uses.
    options     Overrides of the card's options.
    constants   Overrides of constants, by `MODULE.NAME`.
    columns     The columns to compare. The default is all.
    expected    The rows.
"""

from pathlib import Path

import pytest
import yaml

from harness.catalog.cards import Catalog

CASE_DIRECTORY = Path(__file__).with_name("cases")
# Their inputs or outputs do not fit a YAML case, so the test module of each builder module covers them.
SEPARATELY_TESTED_DATASETS = (
    "wider-face",
    "wider-face-rotated",
    "romanised-hindi",
    "emoji-strings",
    "harmless-images",
    "harmless-screenshots",
    "ordinary-photos",
    "fashion-logos",
)


def load_case_files():
    cases_by_file = {
        path.stem: yaml.safe_load(path.read_bytes()) for path in sorted(CASE_DIRECTORY.glob("*.yaml"))
    }
    shared_sources = cases_by_file.pop("shared_sources")
    return shared_sources, {name: case for cases in cases_by_file.values() for name, case in cases.items()}


SHARED_SOURCES, CASES = load_case_files()


@pytest.mark.parametrize("dataset_name", CASES)
def test_builder_yields_expected_rows(build_rows, monkeypatch, dataset_name):
    case = CASES[dataset_name]
    files = {}
    for entry in [*(SHARED_SOURCES[name] for name in case.get("shared", ())), case]:
        files |= entry.get("files", {})
        for name, value in entry.get("constants", {}).items():
            monkeypatch.setattr(f"harness.catalog.builders.{name}", value)

    rows = build_rows(dataset_name, files, **case.get("options", {}))

    if "columns" in case:
        rows = [{name: row[name] for name in case["columns"] if name in row} for row in rows]
    assert rows == case["expected"]


def test_every_built_in_builder_is_tested():
    builders = {name: card.spec.builder for name, card in Catalog().datasets.items()}
    tested_builders = {builders[name] for name in (*CASES, *SEPARATELY_TESTED_DATASETS)}
    assert set(builders.values()) == tested_builders
