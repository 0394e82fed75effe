"""The loaded models that the page and the HTTP API share."""

from copy import copy

from harness.catalog.cards import Catalog
from harness.catalog.galleries import load_gallery_model
from harness.catalog.models import Model
from harness.inputs.gallery import Gallery
from harness.moderation.moderator import Moderator
from harness.moderation.policy import Policy
from harness.runtime.feature_cache import FeatureCache
from harness.types import Precision


class ModelPool:
    """Creates each model once and retains it, so that its inference sessions stay loaded.

    The models share `feature_cache`, so an image that several of them read is encoded once.
    """

    def __init__(self, catalog: Catalog, precision: Precision, feature_cache: FeatureCache) -> None:
        self.catalog = catalog
        self.precision = precision
        self.feature_cache = feature_cache
        self._models: dict[str, Model] = {}
        # By model name and face embedder name. Each has an empty gallery.
        self._gallery_models: dict[tuple[str, str | None], Model] = {}

    def get_model(self, name: str) -> Model:
        """Return the model `name`, or a task's default model. Its weights load at the first prediction."""
        if name not in self._models:
            card = self.catalog.get_model_card(name)
            model = Model(card, self.catalog, self.precision, feature_cache=self.feature_cache)
            self._models.setdefault(name, model)  # Concurrent callers get the first model that is stored.
        return self._models[name]

    def create_moderator(self, policy: Policy) -> Moderator:
        """Return a moderator that runs the pool's models. `policy` must name them, and have no gallery."""
        models = {alias: self.get_model(name) for alias, name in policy.models.items()}
        return Moderator(policy, self.catalog, self.precision, models)

    def get_gallery_model(self, name: str, gallery: Gallery) -> Model:
        """Return the model `name` with `gallery` attached. The pool retains no entry of `gallery`."""
        if not gallery.entries:
            return self.get_model(name)
        face_embedder = gallery.embedders.get("person")
        key = (name, face_embedder.model if face_embedder else None)
        if key not in self._gallery_models:
            empty_gallery = Gallery(embedders=gallery.embedders)
            model = load_gallery_model(empty_gallery, name, self.catalog, self.precision, self.feature_cache)
            self._gallery_models.setdefault(key, model)
        # A shallow copy shares the loaded method, which reads the gallery from each record.
        model = copy(self._gallery_models[key])
        model.gallery = gallery
        return model
