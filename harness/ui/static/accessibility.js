// Corrections to the markup of Gradio's upload components.

// Every drop zone has the same accessible name, which differs from its visible text (WCAG 2.5.3).
function nameDropZone(dropZone) {
  const label = dropZone.closest(".mh-upload").querySelector("[data-testid=block-label]")?.textContent.trim();
  if (!label || !dropZone.textContent.trim()) return;
  dropZone.ariaLabel = `${label}: ${dropZone.textContent.trim()}`;
  dropZone.dataset.corrected = "";
}

// The button that adds files is nested in another button, which ignores the keyboard.
function unnestButton(innerButton, outerButton) {
  innerButton.style.display = "none";
  innerButton.dataset.corrected = "";
  outerButton.ariaLabel = outerButton.title = "Add more files";
  outerButton.addEventListener("click", ({target}) => innerButton.contains(target) || innerButton.click());
}

new MutationObserver(() => {
  for (const button of document.querySelectorAll(".mh-upload button.upload-container:not([data-corrected])")) {
    const outerButton = button.parentElement.closest("button");
    if (outerButton) unnestButton(button, outerButton);
    else nameDropZone(button);
  }
}).observe(document.documentElement, {childList: true, subtree: true});
