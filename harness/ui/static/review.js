// Filter, sort, page and label the cards of templates/review.html. The server sees the labels only when a
// button submits them.

const PAGE_SIZE = 12;
// By post key: "true", "false", or null for a label that was removed. They outlast every rendering.
const labelsByKey = new Map();
// By element id of a review's panel.
const views = new Map();

const getCards = review => [...review.querySelectorAll("[data-post]")];
const getControl = (review, name) => review.querySelector(`[name=${name}]`);
const getView = review => views.get(review.closest(".block").id);
const getLabel = ({dataset}) =>
  labelsByKey.has(dataset.key) ? labelsByKey.get(dataset.key) : dataset.uploadedLabel ?? null;

function getSortKey({dataset}, order) {
  if (order === "number") return 0;
  if (!dataset.probability) return Number.MAX_VALUE;
  const probability = Number(dataset.probability);
  return {ascending: probability, descending: -probability, uncertainty: Math.abs(probability - 0.5)}[order];
}

function showLabels(review) {
  const classNames = {true: review.dataset.positiveName, false: review.dataset.negativeName};
  const cards = getCards(review).filter(card => card.dataset.probability);
  for (const card of cards) {
    const label = getLabel(card);
    if (label) card.dataset.label = label;
    else delete card.dataset.label;
    for (const button of card.querySelectorAll("button")) button.ariaPressed = button.value === label;
    card.querySelector(".mh-label-status").textContent = label ? `Your label: ${classNames[label]}` : "";
  }
  const labelledCards = cards.filter(card => card.dataset.label);
  const correctionCount = labelledCards.filter(({dataset}) => dataset.label !== dataset.firstClass).length;
  review.querySelector(".mh-review-status").textContent =
    `${getView(review).description} Marked: ${labelledCards.length}. Corrections: ${correctionCount}.`;
}

function showPage(review, requestedPageIndex) {
  const [filter, order, query] = ["filter", "order", "query"].map(name => getControl(review, name).value);
  const cards = getCards(review).sort(
    (first, second) => getSortKey(first, order) - getSortKey(second, order) || first.dataset.post - second.dataset.post,
  );
  const matchingCards = cards.filter(card =>
    card.matches(filter || "*")
    && card.querySelector(".mh-post-text").textContent.toLowerCase().includes(query.trim().toLowerCase()));
  const lastPageIndex = Math.max(0, Math.ceil(matchingCards.length / PAGE_SIZE) - 1);
  const view = getView(review);
  view.pageIndex = Math.min(Math.max(requestedPageIndex, 0), lastPageIndex);
  const start = view.pageIndex * PAGE_SIZE;
  const pageCards = matchingCards.slice(start, start + PAGE_SIZE);
  view.description = pageCards.length
    ? `Showing ${start + 1} to ${start + pageCards.length} of ${matchingCards.length}.`
    : "No post passes this filter.";

  for (const card of cards) card.hidden = !pageCards.includes(card);
  // Gradio updates the DOM by position, and the keyboard follows it, so the elements themselves are moved.
  review.querySelector(".mh-review-grid").replaceChildren(...cards);
  getControl(review, "previous").ariaDisabled = view.pageIndex === 0;
  getControl(review, "next").ariaDisabled = view.pageIndex === lastPageIndex;
  showLabels(review);
}

function turnPage(review, step) {
  // Posts that were just marked leave the filter "not marked", and the next ones take their positions.
  const filter = getControl(review, "filter").value || "*";
  const hasShrunk = getCards(review).some(card => !card.hidden && !card.matches(filter));
  showPage(review, getView(review).pageIndex + (hasShrunk && step > 0 ? 0 : step));
  const heading = review.querySelector("h3");
  heading.tabIndex = -1;
  heading.focus();
}

// Call it after the server has replaced the panel's content.
modharness.refreshReview = panelId => {
  const review = document.querySelector(`#${panelId} [data-review]`);
  if (!review) return;
  if (views.get(panelId)?.reviewId !== review.dataset.review) {
    views.set(panelId, {reviewId: review.dataset.review, pageIndex: 0});
    getControl(review, "filter").value = getControl(review, "query").value = "";
  }
  showLabels(review);
  showPage(review, getView(review).pageIndex);
};

modharness.getLabels = panelId => Object.fromEntries(
  [...document.querySelectorAll(`#${panelId} [data-label]`)].map(({dataset}) => [dataset.key, dataset.label === "true"]),
);

// `file` is a `Download` of review.py, or null after an error.
modharness.saveFile = file => {
  if (file) Object.assign(document.createElement("a"), {href: file.url, download: file.name}).click();
};

addEventListener("input", ({target}) => {
  const review = target.closest?.("[data-review]");
  if (review) showPage(review, 0);
});

addEventListener("click", ({target}) => {
  const button = target.closest?.("[data-review] button");
  if (!button || button.ariaDisabled === "true") return;
  const review = button.closest("[data-review]");
  if (button.name === "previous" || button.name === "next") return turnPage(review, button.name === "next" ? 1 : -1);
  if (button.name === "confirm") {
    for (const card of getCards(review).filter(card => !card.hidden && !card.dataset.label)) {
      const label = {[review.dataset.positiveName]: "true", [review.dataset.negativeName]: "false"}[card.dataset.verdict];
      if (label) labelsByKey.set(card.dataset.key, label);
    }
  } else {
    labelsByKey.set(button.closest("[data-post]").dataset.key, button.ariaPressed === "true" ? null : button.value);
  }
  showLabels(review);
});
