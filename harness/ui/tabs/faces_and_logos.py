"""The Faces & logos tab, and its form that detects both in one image."""

from collections.abc import Sequence
from functools import partial

import gradio as gr

from harness.inputs import limits
from harness.inputs.boxes import get_coordinates
from harness.inputs.gallery import UNKNOWN_NAME
from harness.inputs.images import ImageInput
from harness.modeling.face_detection import CONFIDENCE_THRESHOLD
from harness.reports.contact_sheet import CROP_MARGIN, THUMBNAIL_SIZE
from harness.reports.rendering import encode_image_url, render_template
from harness.tasks.faces.blur import blur_faces, create_blur_detector
from harness.tasks.faces.schema import FaceBox
from harness.tasks.logos.scorer import MIN_THRESHOLD
from harness.ui import events, forms
from harness.ui.model_pool import ModelPool
from harness.ui.tabs.gallery import GalleryEditor

EXAMPLES = {
    "A portrait": {"image": "astronaut.png"},
    "No face": {"image": "coffee.png"},
    "A false face": {"image": "motorcycle_left.png"},
}
DEFAULT_THRESHOLDS = {"face": CONFIDENCE_THRESHOLD, "logo": MIN_THRESHOLD}
PREVIEW_SIZE = 1100
# The page has every box, and a slider only hides those below its value, so moving it runs no model.
FILTER_BOXES_JS = """percentage => {
    for (const element of document.querySelectorAll('[data-detection-type=DETECTION_TYPE] [data-score]')) {
        element.hidden = Number(element.dataset.score) * 100 < percentage;
    }
}"""


def build_tab(models: ModelPool, gallery_state: gr.State) -> events.BoundForm:
    """Add the gallery's forms and the API endpoints `/faces` and `/logos`, and return the detection form."""
    forms.add_intro(
        "Which faces and logos are in it?", "Faces are named only from a gallery that you make here."
    )
    gallery_editor = GalleryEditor(models, gallery_state)
    with gr.Tab("An image"):
        form = _build_detection_tab(models, gallery_state)
    with gr.Tab("An album"):
        gallery_editor.build_album_tab()
    with gr.Tab("Add to gallery"):
        gallery_editor.build_enrollment_tab()
    gallery_editor.build_footer()
    return form


def _build_detection_tab(models: ModelPool, gallery_state: gr.State) -> events.BoundForm:
    examples = forms.create_example_buttons(EXAMPLES)
    with gr.Row():
        with gr.Column(scale=2):
            fields = {"image": forms.create_image_input("Image")}
            sliders = {
                detection_type: _create_threshold_slider(detection_type)
                for detection_type in DEFAULT_THRESHOLDS
            }
            submit_button = gr.Button("Find faces and logos", variant="primary")
        with gr.Column(scale=3):
            output_panel = forms.create_output_panel("Add an image to see its faces and logos.")
    extra_fields = {"gallery": gallery_state, **sliders}
    form = events.bind_form(
        submit_button, examples, fields, output_panel, partial(_render_detections, models), extra_fields
    )
    events.add_api_endpoint("faces", fields)
    events.add_api_endpoint("logos", fields)
    return form


def _create_threshold_slider(detection_type: str) -> gr.Slider:
    default_percentage = 100 * DEFAULT_THRESHOLDS[detection_type]
    slider = forms.create_slider(f"Show {detection_type}s from (%)", 1, 99, default_percentage)
    script = FILTER_BOXES_JS.replace("DETECTION_TYPE", detection_type)
    slider.change(None, slider, js=script, api_visibility="private")
    return slider


def _render_detections(models: ModelPool, values: events.FormValues) -> str:
    face_embedder = values["gallery"].embedders.get("person")
    face_model = models.get_model(face_embedder.model if face_embedder else "faces")
    logo_model = models.get_model("logos")
    detections = {
        "face": face_model.explain(values)["boxes"],
        "logo": logo_model.explain(values)["boxes"],
    }
    thresholds = {detection_type: values[detection_type] / 100 for detection_type in detections}
    image: ImageInput = values["image"]

    blurred_image_url = None
    if any(box["score"] >= min(CONFIDENCE_THRESHOLD, thresholds["face"]) for box in detections["face"]):
        detector = create_blur_detector(face_model.runtime)
        blurred_image = blur_faces(image, detector, limits.MAX_BLURRED_IMAGE_SIZE)
        blurred_image_url = encode_image_url(blurred_image, limits.MAX_BLURRED_IMAGE_SIZE)

    return render_template(
        "detections",
        image_url=encode_image_url(image.decode(), PREVIEW_SIZE),
        image_size=image.size,
        detections=detections,
        thresholds=thresholds,
        model_names={"face": face_model.card.name, "logo": logo_model.card.name},
        face_urls=_encode_named_faces(image, detections["face"]),
        blurred_image_url=blurred_image_url,
    )


def _encode_named_faces(image: ImageInput, boxes: Sequence[FaceBox]) -> dict[int, str]:
    """Return the data URL of a crop of each face that has a name, by its index in `boxes`."""
    return {
        index: encode_image_url(image.crop(get_coordinates(box), CROP_MARGIN), THUMBNAIL_SIZE)
        for index, box in enumerate(boxes)
        if "match" in box and box["label"] != UNKNOWN_NAME
    }
