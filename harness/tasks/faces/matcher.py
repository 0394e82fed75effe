"""Face detection and recognition. Faces are identified only against a gallery that the user supplies."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import Field

from harness.errors import HarnessError, InputError
from harness.inputs.gallery import UNKNOWN_NAME, EmbedderInfo, EntryType, Gallery
from harness.inputs.images import ImageInput
from harness.inputs.records import Post
from harness.modeling.clustering import compute_similarity
from harness.modeling.face_detection import CONFIDENCE_THRESHOLD, DetectedFace
from harness.modeling.face_embedding import (
    DlibEncoder,
    DlibEnsembleEncoder,
    FaceCropEncoder,
    FaceEmbedder,
    FaceNetEncoder,
    HubFaceEncoder,
)
from harness.modeling.mtcnn import MtcnnDetector
from harness.modeling.yunet import YuNetDetector
from harness.tasks.base import Method, MethodConfig, MethodContext, TrainingData
from harness.tasks.faces.enrollment import select_subject_faces
from harness.tasks.faces.identities import (
    ENSEMBLE_LINKAGE_FALSE_MATCH_RATE,
    LINKAGE_FALSE_MATCH_RATE,
    ClusteringAlgorithm,
    FaceInstance,
    IdentityClusters,
    cluster_identities,
    is_clear_face,
    stack_embeddings,
)
from harness.tasks.faces.quality import QualityFilter, invert_face
from harness.tasks.faces.schema import FaceBox, FaceLabels, FacePrediction
from harness.tasks.faces.thresholds import THRESHOLDS_FILE, FaceThresholds
from harness.training.config import TrainingSummary
from harness.types import Array
from harness.utils.progress import track_progress

# In pixels. The embeddings of smaller faces do not discriminate between people.
MIN_IDENTIFIED_FACE_SIZE = 24
MAX_INVERTED_FACES = 100


class PublishedThresholds(MethodConfig):
    """Cosine similarity thresholds that were published in `source`."""

    verification: float
    identification: float
    source: str


class FaceMatcherConfig(MethodConfig):
    """Settings of the `face-matcher` method."""

    embedder: Literal["dlib-ensemble", "dlib", "facenet", "hub"]
    detector: Literal["yunet", "mtcnn"] = "mtcnn"
    """A card that names no detector was calibrated on MTCNN's faces."""
    clustering: ClusteringAlgorithm = "linkage"
    threshold: float = CONFIDENCE_THRESHOLD
    """The minimum detection score of a returned box."""
    quality_rejection_rate: float = Field(default=0, ge=0, lt=1)
    """The fraction of the training faces that a `QualityFilter` rejects. With 0 there is no filter."""
    published: PublishedThresholds | None = None
    """Used if the model has no calibrated thresholds."""


class FaceMatcherSummary(TrainingSummary, total=False):
    """Adds the number of calibration pairs and the verification threshold."""

    pairs: int
    same: float


class FaceMatcher(Method[Post, FacePrediction, FaceLabels]):
    """A face detector with an embedder. Training calibrates the thresholds, and changes no network."""

    uses_disk_cache = False  # Face embeddings must not persist in the feature store.

    def __init__(self, context: MethodContext) -> None:
        super().__init__(context)
        self.config = FaceMatcherConfig(**context.settings)
        detector_class = YuNetDetector if self.config.detector == "yunet" else MtcnnDetector
        self.detector = detector_class(context.runtime)
        self.embedder = FaceEmbedder(self._create_crop_encoder(), context.runtime)
        self.embedder_info = EmbedderInfo(context.model_name, self.embedder.identity)
        self.quality_filter: QualityFilter | None = None

    def fit(self, data: TrainingData[Post, FaceLabels], model_directory: Path) -> FaceMatcherSummary:
        examples = [example for example in data.train + data.validation if "same" in example.labels]
        embedding_pairs = []
        identity_pairs = []
        is_same = []
        for example in track_progress(examples, "Embedding faces"):
            embedding_pair = self._embed_pair(example.record)
            if embedding_pair:
                embedding_pairs.append(embedding_pair)
                identity_pairs.append(example.labels.get("pair", ["", ""]))
                is_same.append(example.labels["same"])
        if not embedding_pairs:
            raise InputError(
                "Calibration needs rows with `image`, `more_images` and `same`, and a face in each."
            )
        thresholds = FaceThresholds.fit(
            np.array(embedding_pairs), np.array(identity_pairs), np.array(is_same)
        )
        thresholds.save(model_directory)
        if self.config.quality_rejection_rate:
            images = (example.record.images[0] for example in examples)
            inverted_embeddings = np.array(
                list(islice(self._embed_inverted_faces(images), MAX_INVERTED_FACES))
            )
            QualityFilter.fit(
                np.concatenate(embedding_pairs), inverted_embeddings, self.config.quality_rejection_rate
            ).save(model_directory)
        return {"pairs": len(embedding_pairs), "same": round(float(thresholds.verification), 4)}

    def load(self, model_directory: Path) -> None:
        published = self.config.published
        if (model_directory / THRESHOLDS_FILE).exists():
            self.thresholds = FaceThresholds.load(model_directory)
            if self.config.quality_rejection_rate:
                self.quality_filter = QualityFilter.load(model_directory)
        elif published:
            self.thresholds = FaceThresholds.from_published(published.verification, published.identification)
        else:
            raise HarnessError(
                f"{self.context.model_name} has no thresholds. Give it `train` or `settings.published`."
            )

    def predict(self, records: Sequence[Post]) -> list[FacePrediction]:
        return [self._predict_post(post, self.config.threshold) for post in records]

    def explain(self, record: Post) -> FacePrediction:
        """Return the prediction, including the detections below `config.threshold`."""
        return self._predict_post(record, min_score=0.0)

    def cluster_records(self, records: Sequence[Post], cluster_count: int | None) -> list[int]:
        """Cluster images by their central face, ignoring `cluster_count`.

        An image whose central face is missing or was dropped gets a singleton cluster.
        """
        images = [post.images[0] for post in records]
        identities = self.cluster_faces(track_progress(images, "Finding faces")).identities
        central_faces = [self._find_central_face(image) for image in images]
        labels = list(range(len(identities), len(identities) + len(records)))
        for label, instances in enumerate(identities):
            for instance in instances:
                central_face = central_faces[instance.image_index]
                if central_face and central_face.box == instance.face.box:
                    labels[instance.image_index] = label
        return labels

    def cluster_faces(
        self, images: Iterable[ImageInput], on_error: Callable[[InputError], object] | None = None
    ) -> IdentityClusters:
        """Detect, embed and cluster every clear face in `images`.

        Args:
            on_error: Receives the error of each unreadable image, which is skipped. If None, it is raised.
        """
        instances, low_quality_count = self._embed_clear_faces(images, on_error)
        is_ensemble = self.config.embedder == "dlib-ensemble"
        false_match_rate = ENSEMBLE_LINKAGE_FALSE_MATCH_RATE if is_ensemble else LINKAGE_FALSE_MATCH_RATE
        return cluster_identities(
            instances, self.thresholds, self.config.clustering, low_quality_count, false_match_rate
        )

    def enroll_images(
        self, gallery: Gallery, entry_type: EntryType, name: str, images: Sequence[ImageInput]
    ) -> Gallery:
        """Return `gallery` with the subject of `images` as `name`. For a logo, return it unchanged."""
        if entry_type != "person":
            return gallery
        instances, _ = self._embed_clear_faces(images)
        return self.add_person(gallery, name, select_subject_faces(instances, self.thresholds))

    def add_person(self, gallery: Gallery, name: str, instances: Sequence[FaceInstance]) -> Gallery:
        """Return a copy of `gallery` with the embeddings of `instances` under `name`."""
        return gallery.with_entry("person", name, stack_embeddings(instances), self.embedder_info)

    def _create_crop_encoder(self) -> FaceCropEncoder:
        if self.config.embedder == "facenet":
            return FaceNetEncoder(self.context.runtime)
        if self.config.embedder == "dlib":
            return DlibEncoder(self.context.runtime)
        if self.config.embedder == "dlib-ensemble":
            return DlibEnsembleEncoder(self.context.runtime)
        if "image" not in self.context.backbones:
            raise HarnessError("The `hub` embedder needs the backbone `image`.")
        return HubFaceEncoder(self.context.backbones["image"], self.context.runtime)

    def _embed_clear_faces(
        self, images: Iterable[ImageInput], on_error: Callable[[InputError], object] | None = None
    ) -> tuple[list[FaceInstance], int]:
        """Return the faces that pass `is_clear_face` and the quality filter, and the number of others."""
        instances = []
        low_quality_count = 0
        for image_index, image in enumerate(images):
            try:
                faces = self._detect_faces(image, self.config.threshold)
            except InputError as error:
                if on_error is None:
                    raise
                on_error(error)
                continue
            clear_faces = [face for face in faces if is_clear_face(face)]
            low_quality_count += len(faces) - len(clear_faces)
            embeddings = self.embedder.embed_faces(image, clear_faces)
            for face, embedding in zip(clear_faces, embeddings, strict=True):
                if self._is_recognizable(embedding):
                    instances.append(FaceInstance(image_index, face, embedding))
                else:
                    low_quality_count += 1
        return instances, low_quality_count

    def _predict_post(self, post: Post, min_score: float) -> FacePrediction:
        image = post.images[0]
        faces = self._detect_faces(image, min_score)
        gallery_embeddings = post.gallery.get_embeddings("person", self.embedder_info) if post.gallery else {}
        prediction: FacePrediction
        if gallery_embeddings:
            comparable_faces = [
                face
                for face in faces
                if face.size >= MIN_IDENTIFIED_FACE_SIZE and face.box.score >= self.config.threshold
            ]
            embeddings = self.embedder.embed_faces(image, comparable_faces)
            embedding_by_box = dict(zip((face.box for face in comparable_faces), embeddings, strict=True))
            boxes = [
                self._identify_face(face, embedding_by_box.get(face.box), gallery_embeddings)
                for face in faces
            ]
            prediction = {"boxes": boxes, "person": None}
            if central_face := self._find_central_face(image):
                central_index = [face.box for face in faces].index(central_face.box)
                prediction["person"] = boxes[central_index]["label"]
        else:
            prediction = {"boxes": [_create_face_box(face) for face in faces]}
        if post.additional_images:
            prediction["same"] = self._verify_pair(post)
        return prediction

    def _identify_face(
        self, face: DetectedFace, embedding: Array | None, gallery_embeddings: Mapping[str, Array]
    ) -> FaceBox:
        box = _create_face_box(face)
        box["label"] = UNKNOWN_NAME
        box["detection_score"] = box["score"]
        box["match"] = None
        box["clear"] = False
        if embedding is None or not self._is_recognizable(embedding):
            return box
        box["clear"] = is_clear_face(face)
        # Averaging over a person's references keeps the false match rate independent of their number.
        similarities = np.array(
            [
                compute_similarity(embedding[None], references).mean()
                for references in gallery_embeddings.values()
            ]
        )
        probability = round(
            float(self.thresholds.compute_identification_probabilities(similarities).max()), 4
        )
        box["match"] = probability
        if similarities.max() >= self.thresholds.compute_identification_threshold(len(similarities)):
            box["label"] = list(gallery_embeddings)[similarities.argmax()]
            box["score"] = probability
        return box

    def _verify_pair(self, post: Post) -> float | None:
        embedding_pair = self._embed_pair(post)
        # Two unrecognizable faces are similar whoever they show. One alone causes no false match.
        if not embedding_pair or not any(map(self._is_recognizable, embedding_pair)):
            return None
        similarity = compute_similarity(embedding_pair[0][None], embedding_pair[1][None]).item()
        return round(self.thresholds.compute_match_probability(similarity), 4)

    def _embed_pair(self, post: Post) -> list[Array] | None:
        """Embed the central faces of the first two images. Return None if either has no face."""
        embeddings = []
        for image in post.images[:2]:
            if central_face := self._find_central_face(image):
                embeddings += self.embedder.embed_faces(image, [central_face])
        return embeddings if len(embeddings) == 2 else None

    def _embed_inverted_faces(self, images: Iterable[ImageInput]) -> Iterator[Array]:
        for image in images:
            if central_face := self._find_central_face(image):
                yield from self.embedder.embed_faces(image, [invert_face(central_face)])

    def _is_recognizable(self, embedding: Array) -> bool:
        return self.quality_filter is None or self.quality_filter.is_recognizable(embedding)

    def _detect_faces(self, image: ImageInput, min_score: float) -> list[DetectedFace]:
        [faces] = self.detector.detect_faces([image])
        return [face for face in faces if face.box.score >= min_score]

    def _find_central_face(self, image: ImageInput) -> DetectedFace | None:
        faces = self._detect_faces(image, self.config.threshold)
        return min(faces, key=lambda face: _compute_center_offset(face, image.size), default=None)


def _create_face_box(face: DetectedFace) -> FaceBox:
    box = face.box.to_dict()
    return FaceBox(
        x1=box["x1"], y1=box["y1"], x2=box["x2"], y2=box["y2"], score=box["score"], label=box["label"]
    )


def _compute_center_offset(face: DetectedFace, image_size: tuple[int, int]) -> float:
    """Return a distance from the image's center in face widths, with a constant that favors large faces."""
    width, height = image_size
    box = face.box
    distance = math.hypot(box.x1 + box.x2 - width, box.y1 + box.y2 - height)
    return (distance + width / 4) / (face.size + 1)
