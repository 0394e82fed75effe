"""Measure each tab's examples in Chromium, from the click to the output: python scripts/time_page.py"""

import shutil
import time
from contextlib import closing
from pathlib import Path

import psutil
from playwright.sync_api import Page, sync_playwright

from harness.perf.server_process import ServerProcess

# The first click in each tab loads its models.
BUTTONS_BY_TAB = {
    "Check a post": ("Morning coffee", "A threat", "A cat under a brand's tag"),
    "Hashtags": ("Coffee", "A cat under #nike", "Stuffed tags", "No image"),
    "Tweets": ("With an image", "A rude reply", "Hinglish", "With an image"),
    "Profiles": ("A café", "A cat owner", "An empty account", "Only an image"),
    "Faces & logos": ("No face", "A portrait", "No face"),
    "Audience": ("English",),
}
VISIBLE_OUTPUT_EXPRESSION = (
    "[...document.querySelectorAll('.mh-output .html-container')]"
    ".find(element => element.offsetParent).innerText"
)
CLICK_INTERVAL_MILLISECONDS = 1500
POLL_INTERVAL_MILLISECONDS = 25
TIMEOUT_MILLISECONDS = 600_000


def measure_click_latency(page: Page, button_name: str) -> float:
    """Click a button, and return the seconds until the visible output changes."""
    previous_output = page.evaluate(VISIBLE_OUTPUT_EXPRESSION)
    start_time = time.perf_counter()
    page.get_by_role("button", name=button_name, exact=True).dispatch_event("click")
    page.wait_for_function(
        f"previousOutput => {VISIBLE_OUTPUT_EXPRESSION} != previousOutput"
        """ && !document.querySelector('[data-decision=""]')""",  # The first tab shows partial results.
        arg=previous_output,
        polling=POLL_INTERVAL_MILLISECONDS,
        timeout=TIMEOUT_MILLISECONDS,
    )
    return time.perf_counter() - start_time


def main() -> None:
    with closing(ServerProcess(Path.cwd(), "fast")) as server, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(server.base_url)
        for tab_name, button_names in BUTTONS_BY_TAB.items():
            page.get_by_role("tab", name=tab_name, exact=True).click()
            for index, button_name in enumerate(button_names):
                page.wait_for_timeout(CLICK_INTERVAL_MILLISECONDS)
                suffix = " (cold)" if index == 0 else ""
                print(f"{tab_name}, {button_name}{suffix}: {measure_click_latency(page, button_name):.2f} s")
        print(f"The demo's resident memory is {psutil.Process(server.pid).memory_info().rss / 1e6:,.0f} MB.")


if __name__ == "__main__":
    main()
