"""Print the output of `modharness board --compare`."""

from collections.abc import Sequence

from harness.catalog.cards import Catalog
from harness.cli.tables import print_table
from harness.errors import HarnessError
from harness.evaluation.diagnostics import compare_predictions, has_decisions
from harness.evaluation.inspection import load_item_inputs, run_paired_test
from harness.evaluation.leaderboard import LeaderboardEntry, LeaderboardTable
from harness.evaluation.results import load_predictions


def print_comparisons(
    catalog: Catalog, tables: Sequence[LeaderboardTable], first_name: str, second_name: str
) -> None:
    """Compare two entries on each of `tables` that has both.

    Raises:
        HarnessError: No table has both.
    """
    comparison_count = 0
    for table in tables:
        first_entry = _find_entry(table, first_name)
        second_entry = _find_entry(table, second_name)
        if first_entry and second_entry:
            _print_comparison(catalog, first_entry, second_entry)
            comparison_count += 1
    if not comparison_count:
        raise HarnessError(f"No benchmark here has both {first_name} and {second_name}.")


def _find_entry(table: LeaderboardTable, name: str) -> LeaderboardEntry | None:
    """A model's name selects its full result, or else its largest sample. `owner/name` is its card's name."""
    name = name.replace("/", "--")
    entries = [entry for entry in table.entries if name in (entry.result.entry_name, entry.result.model)]
    return max(entries, key=lambda entry: entry.result.limit or float("inf"), default=None)


def _print_comparison(
    catalog: Catalog, first_entry: LeaderboardEntry, second_entry: LeaderboardEntry
) -> None:
    first_name = first_entry.result.entry_name
    second_name = second_entry.result.entry_name
    dataset_card, benchmark = catalog.get_benchmark(first_entry.result.benchmark)
    paired_test = run_paired_test(benchmark, first_entry, second_entry)
    if paired_test is None:
        print(f"{benchmark.name}: {first_name} and {second_name} were scored on different data.")
        return
    print(
        f"{benchmark.name}: {first_name} {paired_test.first_score}, "
        f"{second_name} {paired_test.second_score}, "
        f"p = {paired_test.p_value:.3f} on {paired_test.first_score.items:,} items"
    )
    first_predictions = load_predictions(first_entry.result_path)
    if not has_decisions(first_predictions):
        return
    comparison = compare_predictions(first_predictions, load_predictions(second_entry.result_path))
    print(
        f"  They disagree on {comparison['disagreement_count']}: the first is right on "
        f"{comparison['first_correct_count']}, the second on {comparison['second_correct_count']}."
    )
    if not comparison["rows"]:
        return
    inputs = load_item_inputs(dataset_card, benchmark, first_entry.result)
    header = ["id", "gold", first_name, second_name, "text" if inputs else ""]
    print_table([header, *([*row, str(inputs.get(row[0], ""))] for row in comparison["rows"])], indent="  ")
    if not inputs:
        print(f"  The texts are shown once you have the data: modharness list rows --on {benchmark.name}")
