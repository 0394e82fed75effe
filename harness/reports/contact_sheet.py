"""Render an album's face clusters as a numbered contact sheet, and add named clusters to a gallery."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import regex

from harness.errors import InputError
from harness.inputs.gallery import Gallery
from harness.inputs.images import ImageInput
from harness.reports.rendering import encode_image_url, render_page, render_template
from harness.tasks.faces.identities import FaceInstance, IdentityClusters, count_images
from harness.tasks.faces.matcher import FaceMatcher

MAX_PEOPLE = 40
MAX_FACES_PER_PERSON = 8
THUMBNAIL_SIZE = 96
CROP_MARGIN = 0.2
NAME_ASSIGNMENT_PATTERN = regex.compile(r"\s*#?(?<number>\d+)\s*[=:.]\s*(?<name>.+)", regex.DOTALL)
# A comma separates two assignments only if a number follows it, so a name may contain one.
ASSIGNMENT_SEPARATOR_PATTERN = regex.compile(r"\n|[,;](?=\s*(?:#?\d+\s*[=:.]|$))")


@dataclass(frozen=True)
class _PersonRow:
    image_count: int
    face_urls: list[str]


def render_contact_sheet(
    clusters: IdentityClusters, images: Sequence[ImageInput], read_errors: Sequence[str] = ()
) -> str:
    """Return an HTML fragment with a row of face crops for each of the first `MAX_PEOPLE` identities.

    Args:
        clusters: The result of `FaceMatcher.cluster_faces(images)`.
        images: The album, in the order that was clustered.
        read_errors: A message for each of `images` that was skipped. These do not count as photos.
    """
    people = [_create_person_row(instances, images) for instances in clusters.identities[:MAX_PEOPLE]]
    image_count = len(images) - len(read_errors)
    return render_template(
        "contact_sheet", people=people, clusters=clusters, image_count=image_count, read_errors=read_errors
    )


def render_contact_sheet_page(
    clusters: IdentityClusters, images: Sequence[ImageInput], read_errors: Sequence[str] = ()
) -> str:
    """Return `render_contact_sheet` as a self-contained document."""
    return render_page("Who is in this album?", render_contact_sheet(clusters, images, read_errors))


def create_numbered_gallery(clusters: IdentityClusters, matcher: FaceMatcher) -> Gallery:
    """Return a gallery whose names are the 1-based numbers on the contact sheet."""
    gallery = Gallery()
    for number, instances in enumerate(clusters.identities[:MAX_PEOPLE], 1):
        gallery = matcher.add_person(gallery, str(number), instances)
    return gallery


def split_name_assignments(text: str) -> list[str]:
    """Split `1=Ana, 3=Lee, Ben` into `1=Ana` and `3=Lee, Ben`."""
    return [
        assignment.strip() for assignment in ASSIGNMENT_SEPARATOR_PATTERN.split(text) if assignment.strip()
    ]


def parse_name_assignment(text: str) -> tuple[str, str]:
    """Split `1=Ana` into the number on the contact sheet and the name."""
    match = NAME_ASSIGNMENT_PATTERN.fullmatch(text)
    if not match:
        raise InputError(f"'{text}' needs a number from the contact sheet and a name, as in 1=Ana.")
    return match["number"], match["name"]


def add_named_people(gallery: Gallery, numbered_gallery: Gallery, assignments: Iterable[str]) -> Gallery:
    """Return `gallery` with entries of `numbered_gallery` added under new names.

    Args:
        gallery: The gallery to extend. It is not modified.
        numbered_gallery: The result of `create_numbered_gallery`.
        assignments: Texts such as `1=Ana`. Numbers with the same name are merged into one entry.

    Raises:
        InputError: An assignment is malformed, or its number is not in `numbered_gallery`.
    """
    for number, name in map(parse_name_assignment, assignments):
        embeddings = numbered_gallery.entries.get(("person", number))
        if embeddings is None:
            raise InputError(f"The contact sheet has no person {number}.")
        gallery = gallery.with_entry("person", name, embeddings, numbered_gallery.embedders["person"])
    return gallery


def _create_person_row(instances: list[FaceInstance], images: Sequence[ImageInput]) -> _PersonRow:
    # `instances` are sorted from most to least typical, so evenly spaced samples include the outliers.
    last_index = len(instances) - 1
    indices = {round(step * last_index / (MAX_FACES_PER_PERSON - 1)) for step in range(MAX_FACES_PER_PERSON)}
    face_urls = []
    for index in sorted(indices):
        instance = instances[index]
        crop = images[instance.image_index].crop(instance.face.box[:4], CROP_MARGIN)
        face_urls.append(encode_image_url(crop, THUMBNAIL_SIZE))
    return _PersonRow(count_images(instances), face_urls)
