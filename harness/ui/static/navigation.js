// Links from a result to another tab, and to a model's row on the leaderboard.

const RENDER_TIMEOUT_MILLISECONDS = 30000;
const POLL_INTERVAL_MILLISECONDS = 50;

// Gradio renders a tab's content only after the tab is selected.
async function waitForElement(findElement) {
  const deadline = performance.now() + RENDER_TIMEOUT_MILLISECONDS;
  while (!findElement() && performance.now() < deadline) {
    await new Promise(resolve => setTimeout(resolve, POLL_INTERVAL_MILLISECONDS));
  }
  return findElement();
}

// Select the top-level tab `tab-NAME` and the first of its own tabs, and return its panel.
modharness.openTab = async name => {
  const button = document.getElementById(`tab-${name}-button`);
  button.click();
  button.focus();
  await waitForElement(() => document.querySelector(`#tab-${name} .mh-intro`));
  const panel = document.getElementById(`tab-${name}`);
  panel.querySelector("[role=tab]")?.click();
  return panel;
};

async function openLeaderboardRow({model, benchmark}) {
  const panel = await modharness.openTab("leaderboard");
  await waitForElement(() => panel.querySelector("tr[data-model]"));
  const rows = [...panel.querySelectorAll("tr[data-model]")].filter(row => row.dataset.model === model);
  const row = rows.find(candidate => candidate.dataset.benchmark === benchmark) ?? rows[0];
  panel.querySelector("tr[aria-current]")?.removeAttribute("aria-current");
  if (!row) return;
  // The empty value of a filter is "All".
  for (const filter of panel.querySelectorAll(".mh-filter input[value='']")) filter.checked = true;
  row.closest("details")?.setAttribute("open", "");
  await waitForElement(() => row.offsetParent);
  row.setAttribute("aria-current", "true");
  row.tabIndex = -1;
  row.focus({preventScroll: true});
  row.scrollIntoView({block: "center"});
}

addEventListener("click", event => {
  const link = event.target.closest?.("a.mh-model-link");
  if (!link) return;
  event.preventDefault();
  openLeaderboardRow(link.dataset);
}, true);
