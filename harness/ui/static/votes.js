// Reveal the answer of a lesson's question (the macro `render_vote`) once a choice is made.

addEventListener("click", ({target}) => {
  const button = target.closest?.("[data-vote] > .mh-choices > button");
  if (!button) return;
  for (const choice of button.parentElement.children) choice.ariaPressed = choice === button;
  button.closest("[data-vote]").querySelector(".mh-answer").hidden = false;
});
