"""Render the leaderboard, for the demo and for the static site."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import product

from markupsafe import Markup

from harness.evaluation import diagnostics, inspection
from harness.evaluation.leaderboard import LeaderboardEntry, LeaderboardTable
from harness.evaluation.results import StoredItem, Throughput, load_predictions
from harness.evaluation.suites import SuiteTable
from harness.reports.plots import Point, render_plot
from harness.reports.rendering import encode_image_url, render_page, render_template

MAX_SPEED_PLOT_MODELS = 10
THUMBNAIL_SIZE = 224


def render_leaderboard(
    suite_tables: Sequence[SuiteTable], tables: Sequence[LeaderboardTable], *, link_entries: bool = False
) -> str:
    """Return the suites, the filters and `tables` as an HTML fragment.

    With `link_entries`, each model name links to its page from `iter_site_pages`.
    """
    filters = {
        "task": list(dict.fromkeys(table.task for table in tables)),
        "language": sorted({language for table in tables for language in table.languages}),
        "modality": sorted({modality for table in tables for modality in table.modalities}),
    }
    suite_plots = {
        table.name: _render_speed_plots(
            (entry.model, entry.throughput, entry.score.score) for entry in table.entries
        )
        for table in suite_tables
    }
    speed_plots = {}
    for table in tables:
        results = [entry.result for entry in table.entries if entry.rank]
        speed_plots[table.benchmark.name] = _render_speed_plots(
            (result.model, result.throughput, result.main.score) for result in results
        )
    return render_template(
        "leaderboard",
        suite_tables=suite_tables,
        suite_plots=suite_plots,
        tables=tables,
        filters=filters,
        matching_selections=_list_matching_selections(tables),
        speed_plots=speed_plots,
        link_entries=link_entries,
    )


def render_leaderboard_page(
    suite_tables: Sequence[SuiteTable], tables: Sequence[LeaderboardTable], *, link_entries: bool = False
) -> str:
    """Return `render_leaderboard` as a self-contained document."""
    return render_page("Leaderboard", render_leaderboard(suite_tables, tables, link_entries=link_entries))


def render_entry(
    table: LeaderboardTable,
    entry: LeaderboardEntry,
    other_entry: LeaderboardEntry | None,
    inputs: Mapping[str, inspection.ItemInput] | None = None,
) -> str:
    """Return the scores and diagnostics of `entry`, and a paired comparison with `other_entry`.

    `inputs` is by item id. The static site has none, since a dataset's licence may forbid showing them.
    """
    items = load_predictions(entry.result_path)
    has_decisions = diagnostics.has_decisions(items)
    paired_test = other_entry and inspection.run_paired_test(table.benchmark, entry, other_entry)
    comparison = None
    if other_entry and paired_test and has_decisions:
        comparison = diagnostics.compare_predictions(items, load_predictions(other_entry.result_path))
    return render_template(
        "leaderboard_entry",
        benchmark=table.benchmark,
        entry=entry,
        other_entry=other_entry,
        confusion_matrix=diagnostics.compute_confusion_matrix(items) if has_decisions else {},
        curve_plots=_render_curve_plots(items) if has_decisions else {},
        worst_items=inspection.list_worst_items(table.benchmark, items),
        paired_test=paired_test,
        comparison=comparison,
        inputs=inputs or {},
        encode_thumbnail=lambda image: encode_image_url(image.decode(), THUMBNAIL_SIZE),
    )


def iter_site_pages(
    suite_tables: Sequence[SuiteTable], tables: Sequence[LeaderboardTable]
) -> Iterator[tuple[str, str]]:
    """Yield each page's relative path and HTML. An entry is compared with the best other entry."""
    yield "index.html", render_leaderboard_page(suite_tables, tables, link_entries=True)
    for table in tables:
        for entry in table.entries:
            other_entry = next((candidate for candidate in table.entries if candidate is not entry), None)
            path = f"{table.benchmark.name}/{entry.result_path.stem}.html"
            title = f"{entry.result.entry_name} on {table.benchmark.name}"
            yield path, render_page(title, render_entry(table, entry, other_entry))


def _list_matching_selections(tables: Sequence[LeaderboardTable]) -> list[tuple[str, str, str]]:
    """Return each (task, language, modality) that shows a table. An empty value is the filter "All"."""
    return sorted(
        {
            selection
            for table in tables
            for selection in product(("", table.task), ("", *table.languages), ("", *table.modalities))
        }
    )


def _render_curve_plots(items: Sequence[StoredItem]) -> dict[str, Markup]:
    """Return the ROC and reliability plots by title, for the classes that have positives and negatives."""
    roc_curves = {}
    reliability_curves = {}
    for class_name, (is_positive, probabilities) in diagnostics.get_class_probabilities(items).items():
        if 0 < is_positive.mean() < 1:
            roc_curves[class_name] = diagnostics.compute_roc_curve(is_positive, probabilities)
            reliability_curves[class_name] = diagnostics.compute_reliability_curve(is_positive, probabilities)
    if not roc_curves:
        return {}
    return {
        "ROC": render_plot(roc_curves, "False positive rate", "True positive rate", unit_square=True),
        "Reliability": render_plot(
            reliability_curves, "Predicted probability", "Observed frequency", unit_square=True
        ),
    }


def _render_speed_plots(points: Iterable[tuple[str, Throughput | None, float]]) -> dict[str, Markup]:
    """Return a plot for each device class that timed two or more `points`: (name, throughput, score)."""
    series_by_device: dict[str, dict[str, list[Point]]] = defaultdict(dict)
    for name, throughput, score in points:
        if throughput and len(series := series_by_device[throughput.device_class]) < MAX_SPEED_PLOT_MODELS:
            series[name] = [(throughput.rows_per_second, score)]
    return {
        device_class: render_plot(series, f"Rows per second ({device_class})", "Score", log_x=True)
        for device_class, series in sorted(series_by_device.items())
        if len(series) > 1
    }
