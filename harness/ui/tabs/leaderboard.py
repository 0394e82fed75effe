"""The Leaderboard tab: the score tables, one entry's diagnostics, and scoring of uploaded predictions."""

import io
import json
import zipfile
from collections.abc import Mapping
from functools import cache, partial

import gradio as gr

from harness.catalog.cards import Catalog
from harness.errors import InputError
from harness.evaluation.inspection import load_item_inputs
from harness.evaluation.leaderboard import LeaderboardTable, build_tables
from harness.evaluation.suites import build_suite_tables, load_suites
from harness.inputs.uploads import validate_uploaded_table
from harness.reports.leaderboard import render_entry, render_leaderboard
from harness.reports.rendering import encode_data_url, render_template
from harness.ui import events, forms
from harness.ui.demo import resolve_uploads

DEFAULT_INSPECTION_BENCHMARK = "hashtag-fit"
DEFAULT_SUBMISSION_BENCHMARK = "olid-a"


def build_tab(catalog: Catalog, tab: gr.Tab) -> None:
    """Add the leaderboard's views. The score tables are large, so they are sent when `tab` is selected."""
    tables = build_tables(catalog)
    get_scores_html = cache(
        partial(render_leaderboard, build_suite_tables(load_suites(catalog), tables), tables)
    )
    forms.add_intro(
        "How well do the models do?",
        "Models share a rank when a paired test cannot tell them apart. "
        "† marks a model that was trained on a benchmark's source.",
    )
    with gr.Tab("Scores"):
        scores_panel = gr.HTML(min_height=300)
        tab.select(lambda: get_scores_html(), None, scores_panel, api_visibility="private")
    with gr.Tab("Inspect a row") as inspection_tab:
        _build_inspection_tab(
            catalog, {table.benchmark.name: table for table in tables if table.entries}, inspection_tab
        )
    with gr.Tab("Submit"):
        _build_submission_tab(catalog)


def _build_inspection_tab(catalog: Catalog, tables: Mapping[str, LeaderboardTable], tab: gr.Tab) -> None:
    def create_model_dropdowns(
        benchmark_name: str, model_name: str = "", other_model_name: str = ""
    ) -> tuple[gr.Dropdown, gr.Dropdown]:
        """Keep each selected model that has a result on the benchmark."""
        names = [entry.result.entry_name for entry in tables[benchmark_name].entries]
        if model_name not in names:
            model_name = names[0]
        if other_model_name not in names:
            other_model_name = next((name for name in names if name != model_name), model_name)
        return (
            gr.Dropdown(names, value=model_name, label="Model"),
            gr.Dropdown(names, value=other_model_name, label="Against"),
        )

    def render_selection(benchmark_name: str, model_name: str, other_model_name: str) -> str:
        table = tables[benchmark_name]
        entries = {entry.result.entry_name: entry for entry in table.entries}
        if model_name not in entries:
            return forms.render_message("Choose a model.")
        other_entry = entries.get(other_model_name) if other_model_name != model_name else None
        dataset_card, benchmark = catalog.get_benchmark(benchmark_name)
        # The operator's own datasets may be private, so visitors see only their ids.
        item_inputs = (
            load_item_inputs(dataset_card, benchmark, entries[model_name].result)
            if dataset_card.is_built_in
            else {}
        )
        return render_entry(table, entries[model_name], other_entry, item_inputs)

    with gr.Row():
        benchmark_dropdown = gr.Dropdown(list(tables), value=DEFAULT_INSPECTION_BENCHMARK, label="Benchmark")
        model_dropdowns = create_model_dropdowns(DEFAULT_INSPECTION_BENCHMARK)
    inputs = [benchmark_dropdown, *model_dropdowns]
    output_panel = gr.HTML(min_height=300)

    # `input` also fires when the dropdown loses focus, and `change` does not.
    benchmark_event = benchmark_dropdown.change(
        create_model_dropdowns, inputs, list(model_dropdowns), api_visibility="private"
    )
    benchmark_event.then(render_selection, inputs, output_panel, api_visibility="private")
    triggers = [tab.select, *(dropdown.input for dropdown in model_dropdowns)]
    gr.on(triggers, render_selection, inputs, output_panel, api_visibility="private")


def _build_submission_tab(catalog: Catalog) -> None:
    with gr.Row():
        with gr.Column(scale=2):
            file_input = forms.create_file_input("Predictions", "JSON Lines, CSV or Excel.", "single")
            benchmark_dropdown = gr.Dropdown(
                sorted(catalog.benchmarks), value=DEFAULT_SUBMISSION_BENCHMARK, label="Benchmark to score on"
            )
            name_input = gr.Textbox(label="Your system's name", placeholder="my-classifier", max_lines=1)
            trained_on_source_checkbox = gr.Checkbox(label="It was trained on this benchmark's source")
            with gr.Row():
                submit_button = gr.Button("Score it", variant="primary")
                sample_button = gr.Button("Get a sample file")
        with gr.Column(scale=3):
            output_panel = forms.create_output_panel(
                "Upload a row for each id, with the keys that “modharness predict” writes. "
                "“modharness list rows --on BENCHMARK” gives the inputs. No code or weights are run."
            )
    inputs = [file_input, benchmark_dropdown, name_input, trained_on_source_checkbox]
    events.bind_job(submit_button, partial(_score_submission, catalog), inputs, [output_panel])
    events.bind_job(
        sample_button, partial(_render_sample_file, catalog), [benchmark_dropdown], [output_panel]
    )


def _render_sample_file(catalog: Catalog, benchmark_name: str) -> str:
    from harness.evaluation.prediction_files import iter_sample_predictions

    lines = [json.dumps(row, ensure_ascii=False) for row in iter_sample_predictions(catalog, benchmark_name)]
    file_url = encode_data_url("".join(f"{line}\n" for line in lines).encode())
    return render_template("sample_submission", benchmark_name=benchmark_name, lines=lines, file_url=file_url)


def _score_submission(
    catalog: Catalog, file_names: list[str], benchmark_name: str, model_name: str, trained_on_source: bool
) -> str:
    # Importing these lazily shortens the demo's startup.
    from harness.evaluation.prediction_files import score_prediction_file
    from harness.publishing.submission import build_entry_files, validate_entry_name

    [table_path] = resolve_uploads(file_names, max_files=1)
    model_name = model_name.strip()
    name_errors = validate_entry_name(model_name)
    if name_errors:
        raise InputError(name_errors[0])
    validate_uploaded_table(table_path)
    result, items = score_prediction_file(catalog, benchmark_name, table_path, model_name, trained_on_source)
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for member_name, content in build_entry_files([(result, items)], None).items():
            archive.writestr(member_name, content)
    return render_template("submission", result=result, archive_url=encode_data_url(buffer.getvalue()))
