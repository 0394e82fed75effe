"""Fine-tune a transformers model that has no card, with a default recipe."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from harness.catalog import datasets
from harness.catalog.card_files import CARD_FILE, serialize_card
from harness.catalog.cards import Catalog, load_card
from harness.catalog.external_models import PretrainedModel, describe_captioner
from harness.catalog.generated_cards import create_card_name
from harness.catalog.migration import MODEL_FORMAT_VERSION
from harness.catalog.models import Model
from harness.catalog.schema import ModelSpec
from harness.catalog.trainer import train_model
from harness.catalog.training_data import Examples, load_user_examples
from harness.errors import HarnessError
from harness.tasks.tweets.outputs import PUBLIC_OUTPUTS
from harness.types import JsonObject, Precision

# LoRA keeps the stored weights to a few megabytes.
DEFAULT_SETTINGS = {"rank": 8, "recipe": {"epochs": 3, "batch_size": 16, "learning_rate": 0.0005}}


def fine_tune_backbone(
    catalog: Catalog,
    pretrained_model: PretrainedModel,
    *,
    dataset_names: Sequence[str] = (),
    data_path: Path | None = None,
    columns: Mapping[str, str] | None = None,
    name: str | None = None,
    precision: Precision = "fast",
    max_steps: int | None = None,
) -> Path:
    """Train a text encoder as a tweet classifier, or an image-to-text model as a captioner.

    Args:
        dataset_names: Datasets, or benchmarks whose datasets, to train on. Exclusive with `data_path`.
        data_path: The user's labelled rows.
        columns: The name in `data_path` of each of the task's columns.
        name: The name of the result. The default is the backbone's name, followed by that of the data.

    Returns:
        The directory of the trained model, whose card holds the recipe.

    Raises:
        HarnessError: There is no training data, or it has no labels that the model can learn.
    """
    if bool(dataset_names) == bool(data_path):
        raise HarnessError(f"To fine-tune {pretrained_model.name}, give either --on DATASET or --data PATH.")
    fields = _describe_backbone(pretrained_model)
    dataset_cards = [catalog.find_dataset_card(name) for name in dataset_names]
    for card in dataset_cards:
        if card.spec.task != fields["task"]:
            raise HarnessError(f"{card.name} is a dataset for {card.spec.task}, not for {fields['task']}.")
    dataset_cards = list({card.name: card for card in dataset_cards}.values())
    data_name = data_path.stem if data_path else "-".join(card.name for card in dataset_cards)
    name = name or create_card_name(f"{pretrained_model.name.rpartition('/')[2]}-{data_name}")
    block = {
        "format": MODEL_FORMAT_VERSION,
        "summary": f"{pretrained_model.name}, fine-tuned on {data_name}.",
        **fields,
        "settings": DEFAULT_SETTINGS,
        "train": [{"dataset": card.reference or card.name} for card in dataset_cards],
        "own_data": data_path is not None,
    }
    with TemporaryDirectory() as temporary_directory:
        card_directory = Path(temporary_directory, create_card_name(pretrained_model.name))
        card_directory.mkdir()

        def create_model() -> Model:
            # Unlike a generated card, it has no checksum, so `eval --name` never replaces it.
            card_text = serialize_card({"modharness": block}, f"# {name}\n\n{block['summary']}\n")
            (card_directory / CARD_FILE).write_bytes(card_text)
            model = Model(load_card(card_directory, ModelSpec), catalog, precision)
            model.task = model.task.map_columns(columns or {})
            return model

        examples = load_user_examples(create_model(), data_path) if data_path else []
        for card in dataset_cards:
            examples += datasets.load_dataset(card).load_examples("train")
        block["outputs"] = _select_outputs(fields["outputs"], examples, data_name)
        return train_model(create_model(), data_path, name, examples, max_steps=max_steps)


def _describe_backbone(model: PretrainedModel) -> JsonObject:
    if model.is_captioner:
        return describe_captioner(model)
    if "vocab_size" not in model.config or model.config.get("is_encoder_decoder"):
        raise HarnessError(f"{model.name} is a {model.architecture}, not a text encoder or a captioner.")
    backbones = {"text": model.backbone}
    return {
        "task": "tweets",
        "method": "tweet-classifier",
        "outputs": list(PUBLIC_OUTPUTS),
        "backbones": backbones,
    }


def _select_outputs(candidates: Sequence[str], examples: Examples, data_name: str) -> list[str]:
    """Return the `candidates` that have at least two distinct labels."""
    output_names = [
        name
        for name in candidates
        if len({str(example.labels[name]) for example in examples if name in example.labels}) > 1
    ]
    if not output_names:
        raise HarnessError(f"{data_name} has no training rows with two classes of {', '.join(candidates)}.")
    return output_names
