"""Blur the faces in an image."""

from PIL import Image

from harness.inputs.images import ImageInput
from harness.modeling.face_detection import FaceDetector
from harness.modeling.yunet import YuNetDetector
from harness.runtime.context import RuntimeContext
from harness.tasks.faces.search import find_face_regions

# Hair, ears and chin also identify a person.
MARGIN = 0.25
GRID_SIZE = 3


def create_blur_detector(runtime: RuntimeContext) -> FaceDetector:
    """Return the detector for `blur_faces`, which rotates the image itself."""
    return YuNetDetector(runtime, upright_only=True)


def blur_faces(image: ImageInput, detector: FaceDetector, max_size: int | None = None) -> Image.Image:
    """Return a still copy without metadata, with each face reduced to 3 x 3 colours.

    Detection runs on the returned pixels, so it cannot see a different frame of an animation.
    The copy is full-size unless `max_size` limits its longer edge, and so the cost of the search.
    """
    output_image = image.decode_full_size().copy()
    output_image.info.clear()
    if max_size:
        output_image.thumbnail((max_size, max_size))
    for x1, y1, x2, y2 in list(find_face_regions(output_image, detector)):
        margin_x = MARGIN * (x2 - x1) + 1
        margin_y = MARGIN * (y2 - y1) + 1
        left = max(0, round(x1 - margin_x))
        top = max(0, round(y1 - margin_y))
        right = min(output_image.width, round(x2 + margin_x))
        bottom = min(output_image.height, round(y2 + margin_y))
        if left < right and top < bottom:  # A detection may lie in the padding of a rotated image.
            patch = output_image.crop((left, top, right, bottom))
            grid = patch.resize((GRID_SIZE, GRID_SIZE), Image.Resampling.BOX)
            output_image.paste(grid.resize(patch.size, Image.Resampling.BICUBIC), (left, top))
    return output_image
