from unittest.mock import Mock

import numpy as np
import pytest
from PIL import Image

from harness.errors import HarnessError
from harness.inputs.images import ImageInput
from harness.inputs.records import Profile
from harness.tasks.base import Example, MethodContext, TrainingData
from harness.tasks.captioning import grounded
from harness.tasks.captioning.base import WEIGHTS_FILE, Captioner
from harness.tasks.captioning.schema import CaptionCandidate
from harness.tasks.captioning.word_detector import WordDetector

SIMILARITY_BY_CAPTION = {
    "Two dogs.": 0.11,
    "A dog.": 0.1,
    "A puppy.": 0.09,
    "A pet.": 0.08,
    "A beagle.": 0.12,
}


class MockGenerator(Captioner):
    identity = "mock"

    def __init__(self, *texts):
        self.texts = texts
        self.image_count = 0

    def generate_candidates(self, images, options):
        self.image_count += len(images)
        return [
            [CaptionCandidate(text, options.compute_guidance(index, text)) for text in self.texts]
            for index in range(len(images))
        ]


class MockEncoder:
    def __init__(self, backbone, runtime):
        pass

    def encode_images(self, images):
        return np.array([np.eye(2)[int(image.decode().width > 16)] for image in images])

    def encode_texts(self, texts):
        return np.array([[SIMILARITY_BY_CAPTION.get(text, 0), len(text)] for text in texts])


def create_profile(width=16):
    pixels = np.random.default_rng(0).integers(0, 256, (16, width, 3), np.uint8)
    return Profile(ImageInput(Image.fromarray(pixels)))


@pytest.fixture
def create_captioner(monkeypatch, tmp_path):
    """Return a function that loads a captioner whose detector rejects the word "two"."""
    monkeypatch.setattr(grounded, "ImageTextEncoder", MockEncoder)
    WordDetector(["two", "dog"], np.zeros((2, 2)), np.array([-10.0, 0.0])).save(tmp_path / WEIGHTS_FILE)

    def create(generators, /, **settings):
        context = MethodContext(
            backbones={"image_text": Mock(identity="mock")},
            settings=settings,
            part_loaders={role: lambda role=role: generators[role] for role in generators},
        )
        captioner = grounded.GroundedCaptioner(context)
        captioner.load(tmp_path)
        return captioner

    return create


def predict_texts(captioner, profiles):
    return [
        [caption["text"] for caption in prediction["captions"]] for prediction in captioner.predict(profiles)
    ]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, ["A dog.", "A puppy."]),
        ({"penalty_weight": 0, "generators": {"only": {"rerank_count": 1}}}, ["Two dogs."]),
        ({"penalty_weight": 0}, ["Two dogs.", "A dog."]),
        ({"penalty_weight": 0, "generators": {"only": {"max_penalty": 1}}}, ["A dog.", "A puppy."]),
    ],
)
def test_predict_penalizes_unsupported_words(create_captioner, settings, expected):
    captioner = create_captioner({"only": MockGenerator("two dogs", "a dog", "a puppy")}, **settings)
    [texts] = predict_texts(captioner, [create_profile()])
    assert texts[:2] == expected


@pytest.mark.parametrize(
    ("first_settings", "expected"),
    [({}, "A beagle."), ({"early_exit_similarity": 0.095}, "A dog."), ({"score_offset": 3}, "A dog.")],
)
def test_predict_runs_parts_as_cascade(create_captioner, first_settings, expected):
    generators = {"first": MockGenerator("a dog", "a puppy", "a pet"), "second": MockGenerator("a beagle")}
    [texts] = predict_texts(
        create_captioner(generators, generators={"first": first_settings}), [create_profile()]
    )
    assert texts[0] == expected
    assert generators["second"].image_count == ("early_exit_similarity" not in first_settings)


def test_predict_describes_blank_image_without_generator(create_captioner):
    generator = MockGenerator("a dog")
    profiles = [Profile(ImageInput(Image.new("RGB", (9, 9)))), create_profile(), Profile(None, "A bio")]
    assert predict_texts(create_captioner({"only": generator}), profiles) == [
        ["A blank black image."],
        ["A dog."],
        [],
    ]
    assert generator.image_count == 1


def test_fit_learns_words_from_captions(create_captioner, tmp_path):
    examples = [
        Example(caption, create_profile(width), {"captions": [caption]}, caption, "test")
        for width, caption in [(16, "a dog"), (17, "a kite")] * 5
    ]
    captioner = create_captioner({"only": MockGenerator()})
    captioner.fit(TrainingData(examples, examples, tmp_path / "checkpoint"), tmp_path)
    detector = WordDetector.load(tmp_path / WEIGHTS_FILE)
    assert detector.words == ["dog", "kite"]
    assert np.array_equal(detector.compute_logits(np.eye(2)) > 0, np.eye(2))


def test_settings_for_unknown_part_are_rejected(create_captioner):
    with pytest.raises(HarnessError, match="typo"):
        create_captioner({"only": MockGenerator()}, generators={"typo": {}})


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("An Asian woman", True),
        ("Two black men", True),
        ("A man in a black mantle", False),
        ("A white dog", False),
    ],
)
def test_ethnicity_pattern_matches_only_people(text, expected):
    assert bool(grounded.ETHNICITY_PATTERN.search(text)) == expected
