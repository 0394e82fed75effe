"""Each encoder against the library that its weights come from."""

import dlib
import numpy as np
import pytest
from PIL import Image, ImageOps

from harness.inputs.boxes import Box
from harness.inputs.images import ImageInput
from harness.modeling import dlib_weights
from harness.modeling.dlib_alignment import CHIP_PADDING, CHIP_SIZE, ShapePredictor, extract_chip
from harness.modeling.face_detection import DetectedFace
from harness.modeling.face_embedding import DlibEncoder, DlibEnsembleEncoder, FaceNetEncoder
from harness.runtime.context import RuntimeContext

FACE_MARGIN = 50


@pytest.fixture(scope="module")
def face_pixels(astronaut_path):
    """A square crop, with the face at `FACE_MARGIN` from each edge."""
    return np.array(Image.open(astronaut_path).convert("RGB").crop((125, 20, 325, 220)))


@pytest.fixture(scope="module")
def dlib_shape(face_pixels, dlib_directory):
    predictor = dlib.shape_predictor(str(dlib_directory / dlib_weights.SHAPE_PREDICTOR.name))
    end = len(face_pixels) - FACE_MARGIN
    return predictor(face_pixels, dlib.rectangle(FACE_MARGIN, FACE_MARGIN, end, end))


@pytest.fixture(scope="module")
def dlib_chip(face_pixels, dlib_shape):
    return dlib.get_face_chip(face_pixels, dlib_shape, CHIP_SIZE, CHIP_PADDING)


def get_landmarks(dlib_shape):
    return np.array([complex(point.x, point.y) for point in dlib_shape.parts()])


def test_shape_predictor_matches_dlib_within_rounding(face_pixels, dlib_shape):
    predictor = ShapePredictor(**dlib_weights.load_tensors(dlib_weights.SHAPE_PREDICTOR))
    landmarks = predictor.predict_landmarks(face_pixels, FACE_MARGIN)
    assert np.abs(landmarks - get_landmarks(dlib_shape)).max() < 1


def test_chip_matches_dlib(face_pixels, dlib_shape, dlib_chip):
    chip = extract_chip(face_pixels, get_landmarks(dlib_shape))
    assert np.abs(chip.astype(int) - dlib_chip).mean() < 1


@pytest.mark.parametrize(("precision", "max_distance"), [("float32", 1e-4), ("fast", 0.03)])
def test_resnet_matches_dlib(dlib_chip, dlib_directory, precision, max_distance):
    recognizer = dlib.face_recognition_model_v1(str(dlib_directory / dlib_weights.KING_RESNET.name))
    expected = np.array(recognizer.compute_face_descriptor(dlib_chip))
    [embedding] = DlibEncoder(RuntimeContext(precision)).encode_crops(
        [ImageInput(Image.fromarray(dlib_chip))]
    )
    assert np.linalg.norm(embedding - expected) < max_distance


def test_ensemble_embedding_is_invariant_to_mirroring(dlib_chip, runtime):
    chip = Image.fromarray(dlib_chip)
    crops = [ImageInput(image) for image in (chip, ImageOps.mirror(chip), ImageOps.flip(chip))]
    original, mirrored, inverted = DlibEnsembleEncoder(runtime).encode_crops(crops)
    assert np.linalg.norm(original - mirrored) < 0.01
    assert np.linalg.norm(original - inverted) > 0.3


def test_facenet_crop_matches_facenet_pytorch(face_pixels, runtime):
    from facenet_pytorch import extract_face

    image = Image.fromarray(face_pixels)
    face = DetectedFace(Box(50.7, 40.2, 150.9, 170.5), np.array([[80, 90], [120, 99]]))
    expected = extract_face(image, face.box[:4]).permute(1, 2, 0).numpy()
    assert np.array_equal(FaceNetEncoder(runtime).crop_face(image, face), expected)
