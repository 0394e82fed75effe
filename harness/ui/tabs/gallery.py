"""The forms that edit a visitor's gallery: naming the people in an album, and enrolling example images."""

from collections.abc import Iterator
from contextlib import contextmanager

import gradio as gr

from harness.catalog.cards import needs_weights
from harness.errors import DownloadError, InputError
from harness.inputs import limits
from harness.inputs.gallery import EntryType, Gallery, parse_name
from harness.inputs.images import ImageInput
from harness.reports import contact_sheet
from harness.reports.rendering import render_template
from harness.tasks.faces.matcher import FaceMatcher
from harness.tasks.protocols import GalleryEnroller
from harness.ui import events, forms
from harness.ui.demo import resolve_uploads
from harness.ui.field_errors import FieldError, attribute_errors
from harness.ui.model_pool import ModelPool
from harness.utils.preemption import iter_preemptible
from harness.utils.progress import track_progress

ALBUM_LABEL = "An account's photos"
NAMES_LABEL = "People to keep"
NAME_LABEL = "Name"
EXAMPLES_LABEL = "Examples"
EMBEDDER_LABEL = "Face embedder"
EMBEDDER_HELP = (
    "A gallery keeps the one that made it. The default is the most accurate. "
    "SigLIP misses most people, and FaceNet has not been measured."
)


class GalleryEditor:
    """Builds two tabs that edit `gallery_state`, and the footer with the components that they share."""

    def __init__(self, models: ModelPool, gallery_state: gr.State) -> None:
        self._models = models
        self._gallery_state = gallery_state
        self._gallery_panel = gr.HTML(_render_gallery(Gallery()), render=False)
        self._embedder_dropdown = _create_embedder_dropdown(models)

    def build_album_tab(self) -> None:
        """Add the form that clusters an album's faces, and adds the named clusters to the gallery."""
        numbered_gallery_state = forms.create_session_state(Gallery())
        with gr.Row():
            with gr.Column(scale=2):
                file_input = forms.create_file_input(ALBUM_LABEL, f"Up to {limits.MAX_ALBUM_IMAGES}.")
                cluster_button, stop_button = forms.create_job_buttons("Rank the people")
                names_input = gr.Textbox(label=NAMES_LABEL, placeholder="1=Ana, 3=Ben")
                add_button = gr.Button("Keep in my gallery")
            with gr.Column(scale=3):
                output_panel = forms.create_output_panel(
                    "Upload an account's photos to see who appears most."
                )
        events.bind_job(
            cluster_button,
            self._cluster_album,
            [file_input, self._embedder_dropdown],
            [output_panel, numbered_gallery_state, file_input],
            stop_button=stop_button,
        )
        events.bind_action(
            add_button,
            _add_named_people,
            [self._gallery_state, numbered_gallery_state, names_input],
            [self._gallery_state, self._gallery_panel],
        )

    def build_enrollment_tab(self) -> None:
        """Add the form that enrolls a person or a logo from example images."""
        with gr.Row():
            with gr.Column(scale=2):
                entry_type_input = gr.Radio(["person", "logo"], value="person", label="Add a")
                name_input = gr.Textbox(label=NAME_LABEL, max_lines=1)
            with gr.Column(scale=3):
                file_input = forms.create_file_input(
                    EXAMPLES_LABEL, "A few photos of the person, or one to five close crops of the logo."
                )
                with gr.Row():
                    add_button = gr.Button("Add", variant="primary")
                    clear_button = gr.Button("Empty my gallery")
        events.bind_action(
            add_button,
            self._enroll_images,
            [self._gallery_state, entry_type_input, name_input, file_input, self._embedder_dropdown],
            [self._gallery_state, self._gallery_panel, name_input, file_input],
        )
        events.bind_action(clear_button, _clear_gallery, [], [self._gallery_state, self._gallery_panel])

    def build_footer(self) -> None:
        """Add the list of gallery entries and the choice of face embedder."""
        with gr.Row():
            for component, scale in ((self._gallery_panel, 2), (self._embedder_dropdown, 3)):
                with gr.Column(scale=scale):
                    component.render()  # type: ignore[no-untyped-call]

    def _cluster_album(self, file_names: list[str], face_model_name: str) -> tuple[str, Gallery, object]:
        """Return the contact sheet, a gallery whose names are its numbers, and no change to the files."""
        with attribute_errors(ALBUM_LABEL, clears_field=True):
            images = [ImageInput(path) for path in resolve_uploads(file_names, limits.MAX_ALBUM_IMAGES)]
        matcher = self._models.get_model(face_model_name).get_method(FaceMatcher)
        read_errors: list[str] = []
        with _suggest_other_embedder():
            clusters = matcher.cluster_faces(
                iter_preemptible(track_progress(images, "Photos")),
                on_error=lambda error: read_errors.append(str(error)),
            )
        if len(read_errors) == len(images):
            raise FieldError(ALBUM_LABEL, read_errors[0], clears_field=True)
        contact_sheet_html = contact_sheet.render_contact_sheet(clusters, images, read_errors)
        return contact_sheet_html, contact_sheet.create_numbered_gallery(clusters, matcher), gr.skip()

    def _enroll_images(
        self, gallery: Gallery, entry_type: EntryType, name: str, file_names: list[str], face_model_name: str
    ) -> tuple[Gallery, str, str, None]:
        """Return the new gallery, its HTML, and empty values for the name and the files."""
        with attribute_errors(NAME_LABEL):
            name = parse_name(name, entry_type)
        model = self._models.get_model(face_model_name if entry_type == "person" else "logos")
        if entry_type == "person":
            with attribute_errors(EMBEDDER_LABEL):
                gallery.get_embeddings(entry_type, model.get_method(FaceMatcher).embedder_info)
        with attribute_errors(EXAMPLES_LABEL, clears_field=True), _suggest_other_embedder():
            paths = resolve_uploads(file_names, limits.MAX_EXAMPLE_IMAGES)
            images = [ImageInput(path).preload() for path in paths]
            enroller: GalleryEnroller = model.get_method(GalleryEnroller)
            updated_gallery = enroller.enroll_images(gallery, entry_type, name, images)
        gr.Info("Added. Check an image here, or a post under its name's hashtag.")
        return updated_gallery, _render_gallery(updated_gallery), "", None


def _create_embedder_dropdown(models: ModelPool) -> gr.Dropdown:
    # A k-means model repeats another model's embedder, and differs only in its clustering.
    model_names = [
        card.name
        for card in models.catalog.models.values()
        if card.spec.method == "face-matcher"
        and not needs_weights(card)
        and not card.name.endswith("k-means")
    ]
    return gr.Dropdown(
        model_names,
        value=models.catalog.get_model_card("faces").name,
        label=EMBEDDER_LABEL,
        info=EMBEDDER_HELP,
        filterable=False,
        render=False,
    )


def _add_named_people(gallery: Gallery, numbered_gallery: Gallery, names_text: str) -> tuple[Gallery, str]:
    with attribute_errors(NAMES_LABEL):
        limits.enforce_limit(len(names_text), limits.MAX_TEXT_CHARACTERS, "The list", "characters")
        assignments = contact_sheet.split_name_assignments(names_text)
        if not numbered_gallery.entries or not assignments:
            raise InputError("Rank an album first, then give a number and a name, as in 1=Ana.")
        updated_gallery = contact_sheet.add_named_people(gallery, numbered_gallery, assignments)
    return updated_gallery, _render_gallery(updated_gallery)


def _clear_gallery() -> tuple[Gallery, str]:
    return Gallery(), _render_gallery(Gallery())


def _render_gallery(gallery: Gallery) -> str:
    return render_template("gallery", gallery=gallery)


@contextmanager
def _suggest_other_embedder() -> Iterator[None]:
    """Append to a `DownloadError` that the visitor can select another face embedder."""
    try:
        yield
    except DownloadError as error:
        raise DownloadError(f"{error} You can pick another under “{EMBEDDER_LABEL}”, below.") from error
