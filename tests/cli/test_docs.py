import re
import shlex

import pytest

from harness.cli.parser import create_parser
from harness.utils.paths import BUILT_IN_DIRECTORY

README_PATH = BUILT_IN_DIRECTORY / "README.md"
PAGE_PATHS = [*sorted(BUILT_IN_DIRECTORY.glob("*.md")), *sorted(BUILT_IN_DIRECTORY.glob("docs/**/*.md"))]
# The pages whose Python examples are self-contained, with a pattern that their output must contain.
RUNNABLE_PAGES = {"README.md": "derogatory", "docs/python-api.md": "(?s)derogatory.*auroc"}

parametrize_pages = pytest.mark.parametrize(
    "page_path", PAGE_PATHS, ids=lambda path: path.relative_to(BUILT_IN_DIRECTORY).as_posix()
)


def extract_code_blocks(page_path, language):
    return re.findall(rf"```{language}\n(.*?)```", page_path.read_text("utf-8"), re.DOTALL)


def extract_anchors(page_path):
    headings = re.findall(r"^#+ (.*)", page_path.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@parametrize_pages
def test_documented_commands_parse(page_path):
    parser = create_parser()
    shell_code = "".join(extract_code_blocks(page_path, "sh"))
    for command in re.findall(r"(?:modharness|-m harness) (.*)", shell_code):
        arguments = shlex.split(command.partition(" > ")[0], comments=True)
        assert parser.parse_args(arguments).handler


@parametrize_pages
def test_relative_links_resolve(page_path):
    targets = re.findall(r"\]\(([\w./-]+)[#)]", page_path.read_text("utf-8"))
    assert [target for target in targets if not (page_path.parent / target).exists()] == []


@parametrize_pages
def test_link_anchors_name_headings(page_path):
    links = re.findall(r"\]\(([\w./-]*)#([\w-]+)\)", page_path.read_text("utf-8"))
    broken_links = [
        (target, anchor)
        for target, anchor in links
        if anchor not in extract_anchors(page_path.parent / (target or page_path.name))
    ]
    assert broken_links == []


def test_pages_named_in_cards_and_code_exist():
    patterns = ("models/*/README.md", "datasets/*/README.md", "harness/**/*.py", "harness/**/*.html")
    page_names = {
        page_name
        for pattern in patterns
        for path in BUILT_IN_DIRECTORY.glob(pattern)
        for page_name in re.findall(r"(?<![\w/])docs/[\w-]+\.md", path.read_text("utf-8"))
    }
    assert {name for name in page_names if not (BUILT_IN_DIRECTORY / name).exists()} == set()


def test_readme_speedups_match_speed_page():
    row_pattern = r"^\| (`[\w-]+`) \| ([\d.]+) \(.*\) \| ([\d.]+) \|$"
    speedups = re.findall(row_pattern, README_PATH.read_text("utf-8"), re.MULTILINE)
    page = (BUILT_IN_DIRECTORY / "docs" / "speed.md").read_text("utf-8")
    assert speedups
    for workload, peer_ratio, baseline_ratio in speedups:
        row_endings = re.findall(rf"^\| {workload} \| \d\d+ \|.* \| (\S+) \| (\S+) \|$", page, re.MULTILINE)
        assert (baseline_ratio, peer_ratio) in row_endings


@pytest.mark.backbone
@pytest.mark.parametrize(("page_name", "expected_pattern"), RUNNABLE_PAGES.items())
def test_python_examples_run(page_name, expected_pattern, capsys):
    namespace = {}
    for code in extract_code_blocks(BUILT_IN_DIRECTORY / page_name, "python"):
        exec(code, namespace)
    assert re.search(expected_pattern, capsys.readouterr().out)
