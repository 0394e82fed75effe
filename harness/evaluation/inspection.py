"""Inspect stored results: paired tests on shared items, the worst items, and the items' inputs."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from harness.catalog.cards import Card
from harness.catalog.schema import Benchmark, DatasetSpec
from harness.evaluation.diagnostics import get_class_name, has_decisions
from harness.evaluation.leaderboard import LeaderboardEntry, compute_p_value
from harness.evaluation.results import Result, Score, StoredItem, load_predictions
from harness.inputs.boxes import IGNORED_LABEL
from harness.inputs.images import ImageInput

CONTROL_PATTERN = re.compile(r"[\x00-\x1f\x7f-\x9f]")
MAX_TEXT_CHARACTERS = 160
MAX_LISTED_ERRORS = 20


class PairedTest(NamedTuple):
    """Two results' main metric on the items that both scored, and the p-value of their difference."""

    first_score: Score
    second_score: Score
    p_value: float


class ItemError(NamedTuple):
    """An item that a model got wrong. The items with the highest `severity` are listed first."""

    id: str
    description: str
    severity: float


class ItemInput(NamedTuple):
    """A printable excerpt of an item's text or reference, and its first image, which is not yet decoded."""

    text: str
    image: ImageInput | None

    def __str__(self) -> str:
        return _create_excerpt(f"[{self.image.name}] {self.text}") if self.image else self.text


def run_paired_test(
    benchmark: Benchmark, first_entry: LeaderboardEntry, second_entry: LeaderboardEntry
) -> PairedTest | None:
    """Compare two results, after rescoring them on the smaller sample if their `limit`s differ.

    Returns:
        None if they scored different data.
    """
    first_result = first_entry.result
    second_result = second_entry.result
    if first_result.data != second_result.data:
        return None
    if (first_result.limit, len(first_result.resamples)) == (
        second_result.limit,
        len(second_result.resamples),
    ):
        return PairedTest(first_result.main, second_result.main, compute_p_value(first_result, second_result))

    from harness.evaluation.bootstrap import rescore_stored_items  # It imports slow libraries.

    first_items = load_predictions(first_entry.result_path)
    second_items_by_id = {item["id"]: item for item in load_predictions(second_entry.result_path)}
    first_items = [item for item in first_items if item["id"] in second_items_by_id]
    if not first_items:
        return None
    first_report = rescore_stored_items(benchmark, first_items)
    second_report = rescore_stored_items(benchmark, [second_items_by_id[item["id"]] for item in first_items])
    p_value = compute_p_value(first_report, second_report)
    return PairedTest(
        first_report.metrics[benchmark.metric], second_report.metrics[benchmark.metric], p_value
    )


def list_worst_items(benchmark: Benchmark, items: Sequence[StoredItem]) -> list[ItemError]:
    """Return the most severe errors among `items`, for any type of output."""
    if benchmark.clusters:
        errors = _list_clustering_errors(items)
    elif has_decisions(items):
        errors = [_describe_decision(item) for item in items if item["decision"] != item["gold"]]
    elif "gold" in items[0]:
        errors = _list_detection_errors(items)
    else:
        errors = _list_text_errors(benchmark, items)
    return sorted(errors, key=lambda error: -error.severity)[:MAX_LISTED_ERRORS]


def load_item_inputs(
    dataset_card: Card[DatasetSpec], benchmark: Benchmark, result: Result
) -> dict[str, ItemInput]:
    """Return each item's input by id, if the rows that `result` scored are cached."""
    from harness.catalog import datasets  # It imports slow libraries.
    from harness.evaluation.evaluator import format_item_id, get_data_provenance
    from harness.evaluation.folds import load_scored_examples
    from harness.tasks import registry

    if not datasets.is_dataset_cached(dataset_card):
        return {}
    dataset = datasets.load_dataset(dataset_card)
    if result.data != get_data_provenance(dataset, benchmark):
        return {}
    task = registry.create_task(dataset_card.spec.task)
    inputs = {}
    for example in load_scored_examples(dataset, benchmark):
        gold = example.labels[benchmark.output]
        text = example.record.text
        if isinstance(gold, list) and gold and isinstance(gold[0], str):
            text = f"Reference: {gold[0]}"
        for key in task.get_gold_by_key(benchmark.output, gold):
            inputs[format_item_id(example.id, key)] = ItemInput(_create_excerpt(text), example.record.image)
    return inputs


def _create_excerpt(text: str) -> str:
    """Return one line without control characters, which a terminal would interpret."""
    line = CONTROL_PATTERN.sub("", " ".join(text.split()))
    return line if len(line) <= MAX_TEXT_CHARACTERS else line[: MAX_TEXT_CHARACTERS - 1] + "…"


def _describe_decision(item: StoredItem) -> ItemError:
    probability = item["probability"]
    if isinstance(probability, dict):
        confidence = max(probability.values())
    else:
        confidence = 0.5 if probability is None else max(probability, 1 - probability)
    description = f"{get_class_name(item['decision'])} instead of {get_class_name(item['gold'])}"
    return ItemError(item["id"], description, confidence)


def _list_clustering_errors(items: Sequence[StoredItem]) -> list[ItemError]:
    """List the items that are a minority in their cluster, or apart from most of their class."""
    classes_by_cluster: dict[int, Counter[str]] = defaultdict(Counter)
    clusters_by_class: dict[str, Counter[int]] = defaultdict(Counter)
    for item in items:
        classes_by_cluster[item["decision"]][item["gold"]] += 1
        clusters_by_class[item["gold"]][item["decision"]] += 1
    errors = []
    for item in items:
        gold = item["gold"]
        shared_count = classes_by_cluster[item["decision"]][gold]
        [(majority_class, majority_count)] = classes_by_cluster[item["decision"]].most_common(1)
        largest_count = max(clusters_by_class[gold].values())
        if shared_count < majority_count:
            errors.append(
                ItemError(
                    item["id"], f"{gold} in a cluster of {majority_class}", majority_count / shared_count
                )
            )
        elif shared_count < largest_count:
            errors.append(
                ItemError(item["id"], f"apart from most of {gold}", 1 - shared_count / largest_count)
            )
    return errors


def _list_detection_errors(items: Sequence[StoredItem]) -> list[ItemError]:
    from harness.evaluation.metrics.detection import (
        ENTRY_SIZE,
        MIN_CONFIDENT_SCORE,
        MatchType,
        build_match_table,
    )

    detections = [[box for box in item["decision"] if box["score"] >= MIN_CONFIDENT_SCORE] for item in items]
    match_types = build_match_table([item["gold"] for item in items], detections)[:, ::ENTRY_SIZE]
    errors = []
    for item, item_match_types in zip(items, match_types, strict=True):
        gold_count = sum(box["label"] != IGNORED_LABEL for box in item["gold"])
        missed_count = gold_count - np.count_nonzero(item_match_types == MatchType.TRUE_POSITIVE)
        false_count = np.count_nonzero(item_match_types == MatchType.FALSE_POSITIVE)
        if missed_count or false_count:
            description = f"{missed_count} of {gold_count} boxes missed, {false_count} false"
            errors.append(ItemError(item["id"], description, float(missed_count + false_count)))
    return errors


def _list_text_errors(benchmark: Benchmark, items: Sequence[StoredItem]) -> list[ItemError]:
    """Use the last metric, since BLEU-4, the usual first, is 0 for most single captions."""
    from harness.evaluation.metrics import get_metric

    name = benchmark.metric_names[-1]
    scores = [get_metric(name).score_table(np.array([item[name]])) for item in items]
    return [
        ItemError(item["id"], f"{name} {score:.2f}", -score)
        for item, score in zip(items, scores, strict=True)
        if score < 1
    ]
