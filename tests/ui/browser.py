"""Functions that drive and inspect the demo's page."""

import csv
from pathlib import Path

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

VIEWPORT_WIDTH = 390

# A tab's first prediction may include a download and a conversion.
expect.set_options(timeout=300_000)


def get_output(page):
    return page.locator(".block.mh-output:visible")


def get_error(page):
    return page.locator(".mh-field-error:visible")


def click_button(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def select_tabs(page, *names):
    for name in names:
        page.get_by_role("tab", name=name, exact=True).click()


def upload_image(page, path):
    with page.expect_response("**/upload?*"):
        page.locator(".block:visible input[type=file]").first.set_input_files(path)
    page.get_by_role("button", name="Remove Image").wait_for()


def upload_files(page, paths):
    page.locator(".block:visible input[type=file]").first.set_input_files(paths)
    expect(page.locator(".file-preview:visible tr")).to_have_count(len(paths))


def download_file(page, file_name):
    """Click the button or the link that saves `file_name`, and return the file's path."""
    with page.expect_download() as download:
        page.get_by_text(f"Download {file_name}").locator("visible=true").click()
    return Path(download.value.path())


def download_table(page):
    return list(csv.DictReader(download_file(page, "table.csv").read_text("utf-8-sig").splitlines()))


def assert_accessible(page):
    """Check the width, and that axe-core has no serious finding, including on the dark theme's contrast."""
    expect(page.locator(".html-container.pending:visible")).to_have_count(0)
    # Without this, colours are measured during their transition to the other theme.
    page.add_style_tag(content="* { transition: none !important; }")
    assert page.evaluate("document.documentElement.scrollWidth") <= VIEWPORT_WIDTH
    if not page.evaluate("'axe' in window"):
        page.evaluate(Axe().axe_script)
    violations = page.evaluate(
        """async () => {
            const options = {resultTypes: ["violations"]};
            const light = await axe.run(options);
            document.body.classList.add("dark");
            const dark = await axe.run({...options, runOnly: ["color-contrast"]});
            document.body.classList.remove("dark");
            return [...light.violations, ...dark.violations]
                .filter(violation => ["serious", "critical"].includes(violation.impact))
                .flatMap(violation => violation.nodes.map(node => `${violation.id}: ${node.html}`));
        }"""
    )
    assert not violations, violations
