"""Crop detected faces, and embed them with dlib's ResNets, FaceNet or any Hub image encoder."""

import math
from collections.abc import Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Protocol

import numpy as np
from PIL import Image

from harness.inputs.boxes import Box
from harness.inputs.images import ImageInput
from harness.modeling import dlib_weights
from harness.modeling.dlib_alignment import CHIP_SIZE, ShapePredictor, extract_chip
from harness.modeling.face_detection import DetectedFace
from harness.modeling.image_encoders import ImageEncoder, load_sample_pixels
from harness.runtime import downloads
from harness.runtime.backbone import Backbone
from harness.runtime.context import RuntimeContext
from harness.runtime.session import ExportSpec, InferenceSession
from harness.types import Array

if TYPE_CHECKING:
    from torch import nn

FACENET_URL = (
    "https://github.com/timesler/facenet-pytorch/releases/download/v2.2.9/20180402-114759-vggface2.pt"
)
FACENET_SHA256 = "281cebca8662831adb987a874bdcb36e73f5b1c6dc5ee5878f305e985625d99b"
CROPS_PER_BATCH = 8


class FaceCropEncoder(Protocol):
    """A model that embeds face crops.

    Attributes:
        identity: Names the weights. Galleries store it, since only equal identities are comparable.
    """

    identity: str

    def crop_face(self, image: Image.Image, face: DetectedFace) -> Image.Image:
        """Return the crop that `encode_crops` takes. `face` is in the coordinates of `image`."""
        ...

    def encode_crops(self, crops: list[ImageInput]) -> Array:
        """Return embeddings of shape (crop_count, embedding_size)."""
        ...


class FaceEmbedder:
    """Crops detected faces, and embeds them with `crop_encoder`."""

    def __init__(self, crop_encoder: FaceCropEncoder, runtime: RuntimeContext) -> None:
        self.crop_encoder = crop_encoder
        self.runtime = runtime

    @property
    def identity(self) -> str:
        """The identity of the crop encoder."""
        return self.crop_encoder.identity

    def embed_faces(self, image: ImageInput, faces: Sequence[DetectedFace]) -> list[Array]:
        """Return an embedding of shape (embedding_size,) for each of the `faces` in `image`."""
        if not faces:
            return []
        decoded_image = image.decode()
        scale = decoded_image.width / image.size[0]
        crops = []
        for box, landmarks in faces:
            x1, y1, x2, y2 = (scale * coordinate for coordinate in box[:4])
            scaled_face = DetectedFace(Box(x1, y1, x2, y2), scale * landmarks)
            crops.append(ImageInput(self.crop_encoder.crop_face(decoded_image, scaled_face)))
        namespace = f"face {self.identity} {self.runtime.precision_label}"
        cache = self.runtime.feature_cache
        return cache.get_or_compute(namespace, crops, self.crop_encoder.encode_crops, CROPS_PER_BATCH)


class DlibEncoder:
    """Davis King's face recognition ResNet, on faces that are aligned by dlib's shape predictor."""

    identity = "dlib resnet v1"
    crop_size = 280
    crop_scale = 1.9

    def __init__(self, runtime: RuntimeContext) -> None:
        self._session = _create_resnet_session(dlib_weights.KING_RESNET, runtime)

    def crop_face(self, image: Image.Image, face: DetectedFace) -> Image.Image:
        """Return a face chip, as dlib's `get_face_chip` does."""
        pixels = np.asarray(_crop_upright_square(image, face, self.crop_size, self.crop_scale))
        margin = round(self.crop_size * (1 - 1 / self.crop_scale) / 2)
        return Image.fromarray(extract_chip(pixels, self._shape_predictor.predict_landmarks(pixels, margin)))

    def encode_crops(self, crops: list[ImageInput]) -> Array:
        """Return embeddings of shape (crop_count, 128)."""
        return self._session.run(_stack_pixels(crops))[0]

    @cached_property
    def _shape_predictor(self) -> ShapePredictor:
        return ShapePredictor(**dlib_weights.load_tensors(dlib_weights.SHAPE_PREDICTOR))


class DlibEnsembleEncoder(DlibEncoder):
    """King's and Taguchi's ResNets, which were trained on different people, each averaged over mirroring."""

    identity = "dlib resnet v1 + taguchi resnet v1, mirrored"

    def __init__(self, runtime: RuntimeContext) -> None:
        super().__init__(runtime)
        self._sessions = [self._session, _create_resnet_session(dlib_weights.TAGUCHI_RESNET, runtime)]

    def encode_crops(self, crops: list[ImageInput]) -> Array:
        """Return embeddings of shape (crop_count, 256). A squared distance is the mean of both networks'."""
        chips = _stack_pixels(crops)
        views = np.concatenate([chips, chips[:, :, ::-1]])
        embeddings = np.hstack([session.run(views)[0] for session in self._sessions])
        return np.asarray(embeddings.reshape(2, len(crops), -1).mean(0) / math.sqrt(len(self._sessions)))


class FaceNetEncoder:
    """FaceNet, trained on VGGFace2."""

    identity = "facenet 20180402-114759-vggface2"
    crop_size = 160

    def __init__(self, runtime: RuntimeContext) -> None:
        get_sample_inputs = partial(load_sample_pixels, self.crop_size, slice(2))
        spec = ExportSpec(
            "face-embedder", FACENET_URL, _build_facenet, get_sample_inputs, quantization="none"
        )
        self._session = InferenceSession(spec, runtime.precision)

    def crop_face(self, image: Image.Image, face: DetectedFace) -> Image.Image:
        """Return the box stretched to a square, as facenet-pytorch's `extract_face` does by default.

        A face from a sideways or inverted image is also rotated by a multiple of 90 degrees.
        """
        left, top, right, bottom = (int(coordinate) for coordinate in face.box[:4])
        crop = image.crop((left, top, max(right, left + 1), max(bottom, top + 1)))
        crop = crop.resize((self.crop_size, self.crop_size), Image.Resampling.BILINEAR)
        return crop.rotate(90 * round(face.roll / 90))

    def encode_crops(self, crops: list[ImageInput]) -> Array:
        """Return embeddings of shape (crop_count, 512)."""
        return self._session.run(_stack_pixels(crops))[0]


class HubFaceEncoder:
    """A general-purpose `ImageEncoder`, applied to face crops."""

    crop_size = 224
    crop_scale = 1.4

    def __init__(self, backbone: Backbone, runtime: RuntimeContext) -> None:
        self.identity = backbone.identity
        self._encoder = ImageEncoder(backbone, runtime)

    def crop_face(self, image: Image.Image, face: DetectedFace) -> Image.Image:
        """Return a square that includes the hair and the chin."""
        return _crop_upright_square(image, face, self.crop_size, self.crop_scale)

    def encode_crops(self, crops: list[ImageInput]) -> Array:
        """Return L2-normalized embeddings of shape (crop_count, embedding_size)."""
        return self._encoder.encode_images(crops)


def _crop_upright_square(
    image: Image.Image, face: DetectedFace, crop_size: int, crop_scale: float
) -> Image.Image:
    """Return a square crop with horizontal eyes.

    Args:
        crop_size: The width and height of the result, in pixels.
        crop_scale: The width of the cropped region, relative to the mean of the box's width and height.
    """
    x1, y1, x2, y2 = face.box[:4]
    center_x = (x1 + x2) / 2
    center_y = (y1 + y2) / 2
    extent = max(2, crop_scale * (x2 - x1 + y2 - y1) / 2)
    # The region is twice as wide as the crop, so that the rotation leaves no empty corners in the crop.
    region = image.crop((center_x - extent, center_y - extent, center_x + extent, center_y + extent))
    region = region.resize((2 * crop_size, 2 * crop_size))
    cos = math.cos(math.radians(face.roll))
    sin = math.sin(math.radians(face.roll))
    offset_x = crop_size * (1 - (cos - sin) / 2)
    offset_y = crop_size * (1 - (sin + cos) / 2)
    matrix = (cos, -sin, offset_x, sin, cos, offset_y)
    return region.transform((crop_size, crop_size), Image.Transform.AFFINE, matrix, Image.Resampling.BICUBIC)


def _stack_pixels(crops: Sequence[ImageInput]) -> Array:
    return np.array([crop.decode() for crop in crops])


def _create_resnet_session(
    model_file: dlib_weights.DlibModelFile, runtime: RuntimeContext
) -> InferenceSession:
    spec = ExportSpec(
        "dlib-face-embedder",
        model_file.sha256,
        partial(_build_resnet, model_file),
        partial(load_sample_pixels, CHIP_SIZE, slice(2)),
        quantization="none",
    )
    return InferenceSession(spec, runtime.precision)


def _build_resnet(model_file: dlib_weights.DlibModelFile) -> nn.Module:
    from harness.modeling.dlib_network import DlibResNet

    return DlibResNet(dlib_weights.load_tensors(model_file))


def _build_facenet() -> nn.Module:
    from harness.modeling.face_networks import FaceNet

    return FaceNet(downloads.fetch_state_dict(FACENET_URL, FACENET_SHA256, "FaceNet's weights"))
