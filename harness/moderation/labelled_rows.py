"""Score a labelled table with a policy's rules."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from harness.catalog.decontamination import get_content_keys
from harness.catalog.models import Model
from harness.catalog.overlap import find_trained_ids
from harness.catalog.table_source import GROUP_COLUMNS
from harness.catalog.training_data import USER_DATA_SOURCE
from harness.errors import HarnessError, InputError
from harness.inputs.records import Post
from harness.inputs.rows import Row
from harness.inputs.schema import format_columns, get_match_key
from harness.inputs.values import FALSE_VALUES, TRUE_VALUES, is_missing
from harness.moderation.moderator import Moderator
from harness.moderation.policy import Rule
from harness.moderation.schema import ModerationResult
from harness.tasks.base import Example
from harness.tasks.categories.task import normalize_class_name
from harness.types import Array
from harness.utils.progress import track_progress


@dataclass(frozen=True)
class LabelledScores:
    """One rule's score for each usable row. The arrays have shape (row_count,).

    Attributes:
        labels: Whether the rule should fire.
        groups: Equal for the rows of one account or post, and for duplicates.
        excluded_counts: The number of labelled rows that are left out, by reason.
    """

    scores: Array
    labels: Array
    groups: Array
    excluded_counts: Mapping[str, int]


def read_rule_labels(
    rows: Sequence[Row], rules: Mapping[str, Rule], columns_by_rule: Mapping[str, str]
) -> dict[str, list[bool | None]]:
    """Return each row's label, or None, for each rule that has a label column.

    Args:
        columns_by_rule: The rules to read, with their columns. If it is empty, every rule is read
            that has a column with its name, or with the name of its output.

    Raises:
        HarnessError: A rule of `columns_by_rule` is not in `rules`.
        InputError: A column is missing, or has a value that is not a label.
    """
    column_names = list(dict.fromkeys(name for row in rows for name in row.source_record))
    names_by_key = {get_match_key(str(name)): name for name in column_names}
    column_listing = f"The table's columns are {format_columns(column_names)}."
    for rule_name, column in columns_by_rule.items():
        if rule_name not in rules:
            raise HarnessError(f"The policy has no rule '{rule_name}'. Its rules are {', '.join(rules)}.")
        if get_match_key(column) not in names_by_key:
            raise InputError(f"There is no column `{column}` for the rule {rule_name}. {column_listing}")

    labels_by_rule = {}
    for rule_name, rule in rules.items():
        output_name = rule.output.rpartition(".")[2]
        if columns_by_rule:
            candidates = [columns_by_rule[rule_name]] if rule_name in columns_by_rule else []
        else:
            candidates = [rule_name, output_name] if rule.input == "post" else [rule_name]
        if keys := [key for key in map(get_match_key, candidates) if key in names_by_key]:
            labels_by_rule[rule_name] = _parse_labels(rows, names_by_key[keys[0]], output_name)
    if not labels_by_rule:
        raise InputError(
            f"No column has the name of a rule: {', '.join(rules)}. {column_listing} "
            "Name one with --label RULE=COLUMN."
        )
    return labels_by_rule


def score_labelled_rows(
    moderator: Moderator,
    rows: Sequence[Row],
    labels_by_rule: Mapping[str, Sequence[bool | None]],
    language: str | None = None,
) -> dict[str, LabelledScores]:
    """Score `rows` with the rules of `labels_by_rule`.

    Args:
        language: Keeps only the rows in this language. `hi` includes `hi-Latn`.
    """
    # The language of a post may come from the model of another rule.
    moderator = moderator if language else moderator.select_rules(labels_by_rule)
    results = list(moderator.stream(track_progress(rows, "Scoring")))
    examples = [create_example(index, row) for index, row in enumerate(rows)]
    return {
        name: _collect_scores(
            name, moderator.models[moderator.rules[name].model_alias], results, examples, labels, language
        )
        for name, labels in labels_by_rule.items()
    }


def _parse_labels(rows: Sequence[Row], column: str, class_name: str) -> list[bool | None]:
    """Parse a yes/no column, or a column of class names in which `class_name` is positive."""
    values = [normalize_class_name(row.source_record.get(column)) for row in rows]
    if class_name in values and class_name not in TRUE_VALUES | FALSE_VALUES:
        return [value == class_name if value else None for value in values]
    for row, value in zip(rows, values, strict=True):
        if not (is_missing(value) or value in TRUE_VALUES | FALSE_VALUES):
            raise InputError(
                f"Row {row.id}: `{column}` is '{value[:80]}'. Write yes or no, true or false, 1 or 0, "
                f"or class names that include '{class_name}'."
            )
    return [None if is_missing(value) else value in TRUE_VALUES for value in values]


def create_example(index: int, row: Row) -> Example[Post]:
    """Return the content of `row` that identifies duplicates. An unreadable row has none."""
    example: Example[Post] = Example(str(index), Post(), {}, f"row {index}", USER_DATA_SOURCE)
    with suppress(InputError):
        post = Post(row.get_text("text", "caption"), row.get_image()).copy_unloaded()
        content_keys = get_content_keys(Example(example.id, post, {}, example.group, example.source))
        group = row.get_value(*GROUP_COLUMNS) or next(iter(content_keys), example.group)
        return Example(example.id, post, {}, str(group), example.source)
    return example


def _collect_scores(
    rule_name: str,
    model: Model,
    results: Sequence[ModerationResult],
    examples: Sequence[Example[Post]],
    labels: Sequence[bool | None],
    language: str | None,
) -> LabelledScores:
    trained_ids = set(find_trained_ids(model, examples, is_refitted=False))
    excluded_counts: dict[str, int] = {}
    indices = []
    for index, (result, example, label) in enumerate(zip(results, examples, labels, strict=True)):
        if label is None:
            continue
        row_language = result["language"] or ""
        if result["scores"][rule_name] is None:
            reason = "without a score"
        elif language and language not in (row_language, row_language.partition("-")[0]):
            reason = "in another language"
        elif example.id in trained_ids:
            reason = f"in the training data of {model.card.name}"
        else:
            indices.append(index)
            continue
        excluded_counts[reason] = excluded_counts.get(reason, 0) + 1
    return LabelledScores(
        scores=np.array([results[index]["scores"][rule_name] for index in indices], float),
        labels=np.array([labels[index] for index in indices], bool),
        groups=np.array([examples[index].group for index in indices], object),
        excluded_counts=excluded_counts,
    )
