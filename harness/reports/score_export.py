"""Format suites and benchmarks as tables for the terminal, Markdown and LaTeX, and as CSV rows."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from textwrap import wrap

from harness.evaluation.leaderboard import LeaderboardEntry, LeaderboardTable
from harness.evaluation.score_table import ScoreTable
from harness.evaluation.suites import SuiteEntry, SuiteTable

NAME_LIST_WIDTH = 90
CSV_COLUMNS = (
    "table", "rank", "model", "metric", "score", "low", "high", "items", "false_positive_rate",
    "rows_per_second", "default", "trained_on_source", "notes", "device_class",
)  # fmt: skip


def format_suite(table: SuiteTable, *, show_benchmarks: bool = False) -> ScoreTable:
    """Return the ranking of a suite. `show_benchmarks` adds a column for each of its benchmarks."""
    suite = table.suite
    rows = []
    for entry in table.entries:
        rate = entry.false_positive_rate
        row = {
            "rank": str(entry.rank),
            "model": _format_name(entry.model, entry.is_default, entry.trained_on_source),
        }
        row["mean (95%)"] = str(entry.score)
        if show_benchmarks:
            row |= {part.result.benchmark: f"{part.result.main.score:.3f}" for part in entry.entries}
        if suite.ordinary_input:
            row["false positives"] = "" if rate is None else f"{rate:.1%}"
        rows.append(row | {"rows/s": str(entry.throughput or ""), "notes": entry.training_note or ""})
    return _create_table(f"{table.name}: {suite.summary} Mean of {len(suite.benchmarks)} benchmarks.", rows)


def format_benchmark(table: LeaderboardTable, *, show_slices: bool = False) -> ScoreTable:
    """Return the entries of a benchmark. `show_slices` adds a row for each slice and perturbation."""
    benchmark = table.benchmark
    score_column = f"{benchmark.metric} (95%)"
    rows = []
    for entry in table.entries:
        result = entry.result
        row = {
            "rank": str(entry.rank or entry.unranked_reason),
            "model": _format_name(result.entry_name, entry.is_default, result.trained_on_source),
            score_column: str(result.main),
            **{
                name: f"{result.metrics[name].score:.3f}" if name in result.metrics else ""
                for name in benchmark.also
            },
            "MB": str(round(result.megabytes or 0) or ""),
            "rows/s": str(result.throughput or ""),
            "notes": "; ".join(entry.notes),
        }
        rows.append(row)
        if show_slices:
            slices = result.slices | {f"drop under {name}": drop for name, drop in result.drops.items()}
            blank_row = dict.fromkeys(row, "")
            rows += [
                blank_row | {"model": f"  {name}", score_column: str(score)} for name, score in slices.items()
            ]
    return _create_table(f"{benchmark.name}: {benchmark.summary}", rows)


def format_overview(
    suite_tables: Sequence[SuiteTable], tables: Sequence[LeaderboardTable]
) -> list[ScoreTable]:
    """Return what the suites do not show: the names of the other benchmarks, and the unranked results."""
    suite_benchmarks = {name for table in suite_tables for name in table.suite.benchmarks}
    names_by_task: dict[str, list[str]] = defaultdict(list)
    for table in tables:
        if table.benchmark.name not in suite_benchmarks:
            names_by_task[table.task].append(table.benchmark.name)
    name_rows = [
        [task if index == 0 else "", line]
        for task, names in names_by_task.items()
        for index, line in enumerate(wrap(", ".join(names), NAME_LIST_WIDTH, break_on_hyphens=False))
    ]
    unranked_rows = [
        [table.benchmark.name, entry.result.entry_name, str(entry.result.main), entry.unranked_reason]
        for table in tables
        for entry in table.entries
        if entry.unranked_reason and entry.unranked_reason != "stale"
    ]
    # A changed model makes all of its results stale, so they share one row.
    stale_counts = Counter(
        entry.result.model for table in tables for entry in table.entries if entry.unranked_reason == "stale"
    )
    unranked_rows += [[f"({count})", model, "", "stale"] for model, count in stale_counts.items()]
    overview_tables = [
        ScoreTable("Other benchmarks", ["task", "benchmarks"], name_rows),
        ScoreTable("Not ranked", ["benchmark", "model", "score (95%)", "reason"], unranked_rows),
    ]
    return [table for table in overview_tables if table.rows]


def iter_csv_rows(
    suite_tables: Sequence[SuiteTable], tables: Sequence[LeaderboardTable]
) -> Iterator[list[object]]:
    """Yield the values of `CSV_COLUMNS` for each entry of each suite, and then of each benchmark."""
    for suite_table in suite_tables:
        yield from (_list_suite_values(suite_table.name, entry) for entry in suite_table.entries)
    yield from (_list_benchmark_values(entry) for table in tables for entry in table.entries)


def _list_suite_values(suite_name: str, entry: SuiteEntry) -> list[object]:
    rows_per_second, device_class = entry.throughput or (None, None)
    return [
        *(suite_name, entry.rank, entry.model, "mean", *entry.score.model_dump().values()),
        *(entry.false_positive_rate, rows_per_second, entry.is_default, entry.trained_on_source),
        *(entry.training_note, device_class),
    ]


def _list_benchmark_values(entry: LeaderboardEntry) -> list[object]:
    result = entry.result
    return [
        *(result.benchmark, entry.rank, result.entry_name, result.metric, *result.main.model_dump().values()),
        *(None, result.rows_per_second, entry.is_default, result.trained_on_source),
        "; ".join(filter(None, [entry.unranked_reason, *entry.notes])),
        result.device_class,
    ]


def _format_name(name: str, is_default: bool, trained_on_source: bool) -> str:
    return name + (" *" if is_default else "") + (" +" if trained_on_source else "")


def _create_table(title: str, rows: Sequence[dict[str, str]]) -> ScoreTable:
    """Omit `notes` if it is empty."""
    columns = rows[0] if rows else ["rank", "model"]
    header = [name for name in columns if name != "notes" or any(row[name] for row in rows)]
    return ScoreTable(title, header, [[row[name] for name in header] for row in rows])
