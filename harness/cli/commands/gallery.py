"""`modharness gallery`: cluster the faces in an album, and edit a gallery of people and logos."""

import logging
from argparse import ArgumentParser, Namespace
from copy import replace
from pathlib import Path
from typing import TYPE_CHECKING

import harness
from harness.cli.options import (
    CommandHandler,
    Subparsers,
    add_command,
    add_precision_option,
    add_report_option,
)
from harness.cli.tables import print_table
from harness.errors import HarnessError, InputError

if TYPE_CHECKING:
    from harness.catalog.models import Model
    from harness.inputs.gallery import EntryType, Gallery
    from harness.tasks.faces.matcher import FaceMatcher

logger = logging.getLogger(__name__)

DEFAULT_MODEL_NAMES: dict[EntryType, str] = {"person": "faces", "logo": "logos"}


def register_command(subparsers: Subparsers) -> None:
    """Add `gallery` and its actions to `subparsers`."""
    gallery_parser = subparsers.add_parser("gallery", help="edit a gallery of people and logos to match")
    actions = gallery_parser.add_subparsers(required=True, metavar="ACTION")

    parser = add_command(
        actions, "people", run_people, "cluster the faces in a directory of images, and write a contact sheet"
    )
    add_precision_option(parser)
    parser.add_argument("directory", type=Path, help="a directory of images, such as one account's photos")
    add_report_option(parser, "people.html", "the contact sheet; a .gallery index is written beside it")
    _add_model_option(parser)

    parser = _add_gallery_action(
        actions, "keep", run_keep, "add people from a contact sheet under their names"
    )
    add_precision_option(parser)
    parser.add_argument("album", type=Path, help="the .gallery index beside the contact sheet")
    parser.add_argument(
        "assignments", nargs="+", metavar="NUMBER=NAME", help="a number on the contact sheet, and its name"
    )

    parser = _add_gallery_action(actions, "add", run_add, "add a person from photos, or a logo from crops")
    add_precision_option(parser)
    entry_group = parser.add_mutually_exclusive_group(required=True)
    entry_group.add_argument("--person", metavar="NAME", help="the person that the images show")
    entry_group.add_argument("--logo", metavar="NAME", help="the brand whose logo the images show")
    parser.add_argument("images", nargs="+", type=Path, help="image files or directories")
    _add_model_option(parser)

    parser = _add_gallery_action(actions, "tie", run_tie, "make hashtags aliases of a name")
    parser.add_argument("name", help="a name in the gallery")
    parser.add_argument("hashtags", nargs="+", help="the hashtags that refer to it")

    parser = _add_gallery_action(actions, "remove", run_remove, "remove a name")
    parser.add_argument("name", help="a name in the gallery")

    _add_gallery_action(actions, "show", run_show, "list the names")


def run_people(args: Namespace) -> None:
    """Write a contact sheet of face clusters, and an index of their locations that has no embeddings."""
    from harness.cli.outputs import check_report_path, get_sidecar_path, write_text
    from harness.inputs.images import ImageInput
    from harness.reports.contact_sheet import MAX_PEOPLE, render_contact_sheet_page
    from harness.tasks.faces.album_index import AlbumIndex
    from harness.utils.progress import track_progress

    check_report_path(args.output)
    index_path = get_sidecar_path(args.output, ".gallery")
    if not AlbumIndex.load(index_path) and not _has_only_numbered_entries(
        _load_or_create_gallery(index_path)
    ):
        raise HarnessError(f"{index_path} holds names, which would be lost. Choose another --output.")
    model = _load_model(args.model or DEFAULT_MODEL_NAMES["person"], args)
    image_paths = _list_image_paths([args.directory])
    images = [ImageInput(path) for path in image_paths]
    read_errors: list[str] = []

    def record_read_error(error: InputError) -> None:
        logger.info("Skipped: %s", error)
        read_errors.append(str(error))

    matcher = _get_face_matcher(model)
    clusters = matcher.cluster_faces(track_progress(images, "Detecting faces"), record_read_error)
    index = AlbumIndex.create(_get_model_reference(model), clusters.identities[:MAX_PEOPLE], image_paths)
    index.save(index_path)
    write_text(args.output, render_contact_sheet_page(clusters, images, read_errors))
    print(
        f"Found {len(clusters.identities):,} people in {len(images) - len(read_errors):,} photos. "
        f"Open {args.output}, then name people by their numbers:"
    )
    print(f"  modharness gallery keep mine.gallery {index_path} '1=Their name'")


def run_keep(args: Namespace) -> None:
    """Embed the selected people of a contact sheet, and add them to the gallery."""
    from harness.inputs.gallery import Gallery
    from harness.reports.contact_sheet import add_named_people, parse_name_assignment
    from harness.tasks.faces.album_index import AlbumIndex
    from harness.utils.atomic import lock_for_update

    index = AlbumIndex.load(args.album)
    if index:
        matcher = _get_face_matcher(_load_model(index.model, args))
        numbers = [parse_name_assignment(assignment)[0] for assignment in args.assignments]
        numbered_gallery = index.embed_people(numbers, matcher)
    else:
        numbered_gallery = Gallery.load(args.album)
        if _has_only_numbered_entries(numbered_gallery):
            logger.info("%s holds the embeddings of unnamed people. Delete it when you are done.", args.album)
    with lock_for_update(args.gallery):
        gallery = _load_or_create_gallery(args.gallery)
        _save_and_print(add_named_people(gallery, numbered_gallery, args.assignments), args.gallery)


def run_add(args: Namespace) -> None:
    """Enroll a person or a logo, by default with the model that embedded the gallery's other entries."""
    from harness.inputs.images import ImageInput
    from harness.tasks.protocols import GalleryEnroller
    from harness.utils.atomic import lock_for_update

    entry_type: EntryType = "logo" if args.person is None else "person"
    name = args.logo if args.person is None else args.person
    images = [ImageInput(path) for path in _list_image_paths(args.images)]
    with lock_for_update(args.gallery):
        gallery = _load_or_create_gallery(args.gallery)
        embedder_info = gallery.embedders.get(entry_type)
        default_model_name = embedder_info.model if embedder_info else DEFAULT_MODEL_NAMES[entry_type]
        model = _load_model(args.model or default_model_name, args)
        updated_gallery = gallery
        if isinstance(model.method, GalleryEnroller):
            updated_gallery = model.method.enroll_images(gallery, entry_type, name, images)
        if updated_gallery is gallery:
            raise HarnessError(f"{model.card.name} cannot add a {entry_type} to a gallery.")
        _save_and_print(updated_gallery, args.gallery)


def run_tie(args: Namespace) -> None:
    """Make each hashtag an alias of the name."""
    from harness.inputs.gallery import Gallery, normalize_name
    from harness.utils.atomic import lock_for_update

    with lock_for_update(args.gallery):
        gallery = Gallery.load(args.gallery)
        gallery.without_entry(args.name)  # Raises an error if the gallery lacks the name.
        new_aliases = {normalize_name(hashtag): args.name for hashtag in args.hashtags}
        _save_and_print(replace(gallery, tag_aliases={**gallery.tag_aliases, **new_aliases}), args.gallery)


def run_remove(args: Namespace) -> None:
    """Remove the name from the gallery."""
    from harness.inputs.gallery import Gallery
    from harness.utils.atomic import lock_for_update

    with lock_for_update(args.gallery):
        _save_and_print(Gallery.load(args.gallery).without_entry(args.name), args.gallery)


def run_show(args: Namespace) -> None:
    """Print the entries of the gallery."""
    from harness.inputs.gallery import Gallery

    _print_gallery(Gallery.load(args.gallery))


def _add_gallery_action(
    actions: Subparsers, name: str, handler: CommandHandler, summary: str
) -> ArgumentParser:
    parser = add_command(actions, name, handler, summary)
    parser.add_argument("gallery", type=Path, help="the gallery file, such as mine.gallery")
    return parser


def _add_model_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--model", help="the model that embeds the images (default: the gallery's, or the task's default)"
    )


def _load_or_create_gallery(path: Path) -> Gallery:
    from harness.inputs.gallery import Gallery

    return Gallery.load(path) if path.exists() else Gallery()


def _has_only_numbered_entries(gallery: Gallery) -> bool:
    """Recognize the output of version 0.4's `gallery people`, whose names are contact sheet numbers."""
    return all(name.isdigit() for _, name in gallery.entries)


def _load_model(model_name: str, args: Namespace) -> Model:
    return harness.load(model_name, precision=args.precision, workspace=args.workspace)


def _get_face_matcher(model: Model) -> FaceMatcher:
    from harness.tasks.faces.matcher import FaceMatcher

    if not isinstance(model.method, FaceMatcher):
        raise HarnessError(f"{model.card.name} does not match faces.")
    return model.method


def _get_model_reference(model: Model) -> str:
    """Return a name by which `Catalog.get_model_card` finds `model` from any workspace."""
    card = model.card
    return card.reference or (card.name if card.is_built_in else str(card.directory))


def _list_image_paths(paths: list[Path]) -> list[Path]:
    from harness.inputs.files import list_image_files

    image_paths: list[Path] = []
    for path in paths:
        image_paths += list_image_files(path) if path.is_dir() else [path]
    if not image_paths or not image_paths[0].exists():
        raise InputError(f"There are no images at {paths[0]}.")
    return image_paths


def _save_and_print(gallery: Gallery, path: Path) -> None:
    gallery.save(path)
    _print_gallery(gallery)


def _print_gallery(gallery: Gallery) -> None:
    from harness.inputs.gallery import normalize_name

    rows: list[list[object]] = [["name", "type", "examples", "model", "hashtags"]]
    for (entry_type, name), embeddings in gallery.entries.items():
        candidate_tags = dict.fromkeys([normalize_name(name), *gallery.tag_aliases])
        hashtags = " ".join(f"#{tag}" for tag in candidate_tags if gallery.matches_tag(tag, name))
        rows.append([name, entry_type, len(embeddings), gallery.embedders[entry_type].model, hashtags])
    print_table(rows)
