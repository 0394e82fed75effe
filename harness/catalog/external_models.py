"""Derive a model card from a transformers model that has none, or from an endpoint."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import yaml

from harness.catalog import hub
from harness.catalog.card_files import CARD_FILE
from harness.catalog.cards import TRAINING_RECORD_FILE, Card, Catalog, load_card
from harness.catalog.generated_cards import create_card_name, save_generated_card
from harness.catalog.migration import MODEL_FORMAT_VERSION
from harness.catalog.schema import ModelSpec
from harness.errors import HarnessError, MissingCardError
from harness.modeling.contrastive import CONTRASTIVE_MODEL_TYPES
from harness.runtime.hub_errors import translate_hub_errors
from harness.tasks.tweets import endpoint, hub_classifier, outputs
from harness.tasks.tweets.label_names import resolve_output_labels
from harness.types import JsonObject
from harness.utils.paths import PACKAGE_DIRECTORY

type LabelAssignments = Sequence[tuple[str, str]]
"""The pairs of `--label`: a name in the task, and a label of the model."""

CONFIG_FILE = "config.json"
PROMPTS_PATH = PACKAGE_DIRECTORY / "tasks/tweets/prompts.yaml"
DEFAULT_CHAT_REQUEST = {"temperature": 0, "max_tokens": 16}
MAX_WINDOW = 256
# RoBERTa's position ids start at 2.
POSITION_OFFSET = 2
FACE_LABEL = "face"
IMAGE_METHODS = ("hub-image-classifier", "zero-shot-image")
# CLIP and SigLIP have one card for hashtags, and one with this suffix for the tweets task.
ZERO_SHOT_IMAGE_SUFFIX = "-zero-shot"


@dataclass(frozen=True)
class PretrainedModel:
    """A transformers model without a card.

    Attributes:
        name: The Hub repository, or the name of the local directory.
        backbone: Its entry in a card's `backbones`.
        config: The content of its config.json.
    """

    name: str
    backbone: JsonObject
    config: JsonObject

    @property
    def architecture(self) -> str:
        """The name of its transformers class."""
        return str((self.config.get("architectures") or [self.config.get("model_type")])[0])

    @property
    def is_captioner(self) -> bool:
        """Whether it generates text from an image."""
        is_generative = self.architecture.endswith(("ForConditionalGeneration", "ForCausalLM"))
        return (
            is_generative and "vision_config" in self.config
        ) or "VisionEncoderDecoder" in self.architecture


def find_model(
    catalog: Catalog, name: str, *, allow_pickle: bool = False
) -> Card[ModelSpec] | PretrainedModel:
    """Return the card that `name` selects, or else the Hub repository or transformers directory `name`.

    Raises:
        HarnessError: There is no such model.
    """
    pickle_fields = {"allow_pickle": True} if allow_pickle else {}
    directory = Path(name)
    has_config = (directory / CONFIG_FILE).is_file()
    try:
        return catalog.get_model_card(name)
    except MissingCardError:
        if not has_config and not hub.REFERENCE_PATTERN.fullmatch(name):
            raise
    except HarnessError:
        if not has_config or (directory / CARD_FILE).exists():
            raise
    if has_config:
        backbone = {"path": str(directory.resolve()), **pickle_fields}
        return PretrainedModel(directory.resolve().name, backbone, _read_config(directory / CONFIG_FILE))

    from huggingface_hub import hf_hub_download

    repo_id, commit = hub.resolve_reference(name, "model")
    with translate_hub_errors(f"download the {CONFIG_FILE} of {repo_id}"):
        config_path = Path(hf_hub_download(repo_id, CONFIG_FILE, revision=commit))
    return PretrainedModel(
        repo_id, {"repo": repo_id, "revision": commit, **pickle_fields}, _read_config(config_path)
    )


def get_or_create_model_card(
    catalog: Catalog,
    model_name: str,
    *,
    card_name: str | None = None,
    assignments: LabelAssignments = (),
    task_name: str | None = None,
    allow_pickle: bool = False,
) -> Card[ModelSpec]:
    """Return the card of `model_name`, after writing one in the workspace if the model has none.

    A Hub repository keeps the revision and the labels in its card until `model_name` has an `@revision`.

    Args:
        card_name: The name of a new card. The default is `owner--name`.
        task_name: Selects faces or logos for a detector, and hashtags or tweets for CLIP or SigLIP.

    Raises:
        HarnessError: There is no such model, its architecture is unsupported, or its labels are ambiguous.
    """
    if "/" in model_name and (card := _find_generated_card(catalog, model_name, card_name, task_name)):
        for backbone in card.spec.backbones.values():
            if backbone.repo == model_name and not (card.directory / TRAINING_RECORD_FILE).exists():
                if not (assignments or allow_pickle):
                    return card
                model_name = backbone.identity
    model = find_model(catalog, model_name, allow_pickle=allow_pickle)
    if isinstance(model, Card):
        if assignments or card_name or allow_pickle:
            raise HarnessError(
                f"--label, --name and --allow-pickle are for models without a card; {model_name} has one."
            )
        return model
    summary = f"{model.name}, unmodified."
    block: JsonObject = {
        "format": MODEL_FORMAT_VERSION,
        "summary": summary,
        **_describe_model(model, assignments, task_name),
    }
    if block["method"] in IMAGE_METHODS:
        names = catalog.list_benchmarks(ModelSpec.model_validate(block))
        block["benchmarks"] = [
            name for name in names if "picture" in catalog.benchmarks[name][0].spec.modalities
        ]
    suffix = ZERO_SHOT_IMAGE_SUFFIX if block["method"] == "zero-shot-image" else ""
    card_name = card_name or create_card_name(model.name + suffix)
    directory = save_generated_card(catalog, "models", card_name, block)
    return load_card(directory, ModelSpec)


def create_endpoint_card(
    catalog: Catalog,
    url: str,
    model_name: str,
    *,
    card_name: str | None = None,
    policy: str | None = None,
    request_fields: Mapping[str, object] | None = None,
) -> Card[ModelSpec]:
    """Write the card of an OpenAI-compatible endpoint in the workspace, and return it.

    Args:
        policy: Replaces the default system message.
        request_fields: Added to each request. A value of None removes a default field.

    Raises:
        HarnessError: `url` is invalid, or a moderation endpoint is given a `policy`.
    """
    from harness.runtime.endpoint_client import validate_endpoint_url

    settings: JsonObject = {"url": validate_endpoint_url(url), "model": model_name}
    request = dict(request_fields or {})
    if endpoint.is_moderation_url(url):
        if policy is not None:
            raise HarnessError(f"--prompt is for a chat endpoint, and {url} is a moderation endpoint.")
        output_names = list(endpoint.MODERATION_CATEGORIES)
    else:
        prompts = _load_prompts()
        settings |= {
            "policy": prompts["policy"] if policy is None else policy,
            "questions": prompts["questions"],
        }
        output_names = list(prompts["questions"])
        request = DEFAULT_CHAT_REQUEST | request
    settings["request"] = {name: value for name, value in request.items() if value is not None}
    endpoint.validate_request_fields(settings["request"])
    block = {
        "format": MODEL_FORMAT_VERSION,
        "summary": f"{model_name}, served at {urlsplit(url).hostname}.",
        "task": "tweets",
        "method": "endpoint",
        "outputs": output_names,
        "settings": settings,
    }
    name = card_name or create_card_name(f"endpoint-{model_name}")
    return load_card(save_generated_card(catalog, "models", name, block), ModelSpec)


def _find_generated_card(
    catalog: Catalog, repo_id: str, card_name: str | None, task_name: str | None
) -> Card[ModelSpec] | None:
    """Return the card that an earlier run wrote for `repo_id`, if there is one."""
    if card_name:
        return catalog.models.get(card_name)
    card = catalog.models.get(create_card_name(repo_id))
    if task_name == "tweets" and (card is None or card.spec.method == "hashtag-zero-shot"):
        return catalog.models.get(create_card_name(repo_id + ZERO_SHOT_IMAGE_SUFFIX))
    return card


def _describe_model(
    model: PretrainedModel, assignments: LabelAssignments, task_name: str | None
) -> JsonObject:
    """Return the fields of a card that depend on the model's architecture."""
    labels = hub_classifier.list_labels(model.config)
    is_nli = any(label.lower().startswith("entail") for label in labels)
    if model.architecture.endswith("ForObjectDetection"):
        return _describe_detector(model, assignments, task_name)
    if model.architecture.endswith("ForImageClassification"):
        return _describe_classifier(model, assignments, "image")
    if model.architecture.endswith("ForSequenceClassification") and not is_nli:
        return _describe_classifier(model, assignments, "text")

    describe: Callable[[PretrainedModel], JsonObject]
    if is_nli:
        describe = _describe_nli_model
    elif model.is_captioner:
        describe = describe_captioner
    elif model.config.get("model_type") in CONTRASTIVE_MODEL_TYPES:
        describe = _describe_zero_shot_image_model if task_name == "tweets" else _describe_hashtag_model
    else:
        raise HarnessError(
            f"{model.name} is a {model.architecture}, which is not a classifier, an NLI model, a detector, "
            "a captioner, CLIP or SigLIP. Fine-tune an encoder with `modharness train`, or serve a chat "
            "model and use --endpoint."
        )
    if assignments:
        raise HarnessError(f"--label is for a classifier or a detector, and {model.name} is neither.")
    return describe(model)


def describe_captioner(model: PretrainedModel) -> JsonObject:
    """Return the fields of a captioner's card."""
    backbones = {"captioner": model.backbone}
    return {"task": "profiles", "method": "hub-captioner", "outputs": ["captions"], "backbones": backbones}


def _describe_classifier(model: PretrainedModel, assignments: LabelAssignments, role: str) -> JsonObject:
    labels = hub_classifier.list_labels(model.config)
    is_multi_label = hub_classifier.is_multi_label_config(model.config)
    output_labels = resolve_output_labels(labels, assignments, is_multi_label=is_multi_label)
    settings: JsonObject = {"labels": output_labels}
    max_length = model.config.get("max_position_embeddings")
    if max_length and 0 < max_length - POSITION_OFFSET < MAX_WINDOW:
        settings["window"] = max_length - POSITION_OFFSET
    return {
        "task": "tweets",
        "method": f"hub-{role}-classifier",
        "outputs": [name for name in outputs.PUBLIC_OUTPUTS if name in output_labels],
        "backbones": {role: model.backbone},
        "settings": settings,
    }


def _describe_detector(
    model: PretrainedModel, assignments: LabelAssignments, task_name: str | None
) -> JsonObject:
    labels = hub_classifier.list_labels(model.config)
    for name, label in assignments:
        if label not in labels:
            raise HarnessError(f"--label {name}={label}: the model's labels are {', '.join(labels)}.")
    label_mapping = {label: name for name, label in assignments} or {label: label.lower() for label in labels}
    has_face_label = FACE_LABEL in label_mapping.values()
    if task_name == "faces" and not has_face_label:
        raise HarnessError(
            f"{model.name} has no label '{FACE_LABEL}'. Map one, as in --label face={labels[-1]}."
        )
    if has_face_label and task_name != "logos":
        label_mapping = {label: name for label, name in label_mapping.items() if name == FACE_LABEL}
    return {
        "task": "faces" if has_face_label and task_name != "logos" else "logos",
        "method": "hub-detector",
        "outputs": ["boxes"],
        "backbones": {"detector": model.backbone},
        "settings": {"labels": label_mapping},
    }


def _describe_nli_model(model: PretrainedModel) -> JsonObject:
    hypotheses = _load_prompts()["hypotheses"]
    return {
        "task": "tweets",
        "method": "zero-shot-nli",
        "outputs": list(hypotheses),
        "backbones": {"text": model.backbone},
        "settings": {"hypotheses": hypotheses},
    }


def _describe_zero_shot_image_model(model: PretrainedModel) -> JsonObject:
    prompts = _load_prompts()["image_prompts"]
    return {
        "task": "tweets",
        "method": "zero-shot-image",
        "outputs": list(prompts),
        "backbones": {"image_text": model.backbone},
        "settings": {"prompts": prompts},
    }


def _describe_hashtag_model(model: PretrainedModel) -> JsonObject:
    """`refit` fits only the scaling from a similarity to a probability."""
    return {
        "task": "hashtags",
        "method": "hashtag-zero-shot",
        "outputs": ["hashtags"],
        "backbones": {"image_text": model.backbone},
        "train": [{"dataset": "hashtag-fit"}],
        "refit": True,
    }


def _load_prompts() -> JsonObject:
    return dict(yaml.safe_load(PROMPTS_PATH.read_bytes()))


def _read_config(path: Path) -> JsonObject:
    try:
        return dict(json.loads(path.read_bytes()))
    except (ValueError, TypeError) as error:
        raise HarnessError(f"{path} is not a transformers config: {error}") from error
