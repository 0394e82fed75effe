// Error messages beside form fields, and scrolling to a form's output.

// Below this width, Gradio puts the output panel under the form.
const SINGLE_COLUMN_WIDTH = 800;

function clearFormErrors(container) {
  for (const message of container.querySelectorAll(".mh-field-error")) message.remove();
  for (const input of container.querySelectorAll("[aria-errormessage]")) {
    input.removeAttribute("aria-invalid");
    input.removeAttribute("aria-errormessage");
  }
}

// `error` is an `ErrorPayload` of field_errors.py, or null to remove the form's messages.
modharness.showFormError = (anchorId, error) => {
  const anchor = document.getElementById(anchorId);
  if (!anchor) return;
  clearFormErrors(anchor.closest("[role=tabpanel]"));
  if (!error) return;

  const message = document.createElement("p");
  message.id = `${anchorId}-error`;
  message.className = "mh mh-field-error";
  message.role = "alert";
  // The odd-numbered segments were in backticks.
  error.message.split("`").forEach((text, index) => {
    message.append(index % 2 ? Object.assign(document.createElement("b"), {textContent: text}) : text);
  });

  const field = error.field_id && document.getElementById(error.field_id);
  // A field in a closed accordion has no `offsetParent`.
  const target = field?.offsetParent ? field : anchor;
  const row = target.closest(".row");
  (row && target.closest(".column").contains(row) ? row : target).after(message);
  const input = field?.querySelector("textarea, input:not([type=file])");
  input?.setAttribute("aria-invalid", "true");
  input?.setAttribute("aria-errormessage", message.id);
  message.scrollIntoView({block: innerWidth < SINGLE_COLUMN_WIDTH ? "center" : "nearest"});
};

modharness.scrollToOutput = () => {
  const visiblePanel = [...document.querySelectorAll(".mh-output")].find(panel => panel.offsetParent);
  if (innerWidth < SINGLE_COLUMN_WIDTH) visiblePanel?.scrollIntoView();
};
