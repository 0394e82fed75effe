"""The paper's logo detector: YOLO, trained and run by ultralytics."""

import json
import math
import os
import shutil
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from copy import deepcopy
from functools import cache, partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import yaml
from PIL import Image

from harness.errors import HarnessError
from harness.inputs.boxes import Box, BoxDict, get_coordinates
from harness.inputs.images import ImageInput
from harness.inputs.records import Post
from harness.runtime.devices import get_device
from harness.runtime.downloads import fetch_file
from harness.tasks.base import Example, Method, MethodConfig, MethodContext, TrainingData
from harness.tasks.boxes import BoxLabels
from harness.tasks.logos.schema import LogoPrediction
from harness.training.config import TrainingSummary
from harness.types import JsonObject
from harness.utils.cache import get_cache_path, get_or_create_cached

WEIGHTS_FILE = "model.safetensors"
BRANDS_FILE = "brands.json"
RUN_NAME = "run"
MAX_DETECTIONS = 30
MAX_WARMUP_EPOCHS = 3
JPEG_QUALITY = 95
# A feature pyramid and YOLO's detection head on the last three stages of ResNet-18. Each row is
# ultralytics's [input layers, repeat count, module, arguments].
RESNET_ARCHITECTURE = {
    "backbone": [
        [-1, 1, "TorchVision", [512, "resnet18", None, True, 2, True]],
        [0, 1, "Index", [128, 6]],
        [0, 1, "Index", [256, 7]],
        [0, 1, "Index", [512, 8]],
    ],
    "head": [
        [-1, 1, "Conv", [128, 1, 1]],
        [-1, 1, "nn.Upsample", [None, 2, "nearest"]],
        [[-1, 2], 1, "Concat", [1]],
        [-1, 1, "C2f", [128]],
        [-1, 1, "nn.Upsample", [None, 2, "nearest"]],
        [[-1, 1], 1, "Concat", [1]],
        [-1, 1, "C2f", [64]],
        [[10, 7, 4], 1, "Detect", ["nc"]],
    ],
}


class YoloConfig(MethodConfig):
    """Settings of the `yolo` method."""

    checkpoint: str | None = None
    """The URL of an ultralytics checkpoint to fine-tune. If None, the card needs the backbone `resnet18`."""
    image_size: int = 640
    epochs: int = 100
    batch_size: int = 16
    threshold: float = 0.01
    """The minimum score of a returned box."""


class YoloDetector(Method[Post, LogoPrediction, BoxLabels]):
    """A one-stage detector of the training brands. It does not use a gallery."""

    def __init__(self, context: MethodContext) -> None:
        super().__init__(context)
        self.config = YoloConfig(**context.settings)

    def fit(self, data: TrainingData[Post, BoxLabels], model_directory: Path) -> TrainingSummary:
        from safetensors.torch import save_file

        work_directory = data.checkpoint_path.with_suffix("")
        examples = data.train + data.validation
        class_names = sorted({box["label"] for example in examples for box in example.labels["boxes"]})
        dataset_path = _export_dataset(data, class_names, work_directory)
        steps_per_epoch = math.ceil(len(data.train) / self.config.batch_size)
        epochs = self.config.epochs
        if data.max_steps:
            epochs = min(epochs, max(1, data.max_steps // steps_per_epoch))
        with redirect_stdout(sys.stderr):
            best_checkpoint_path = self._train_model(dataset_path, work_directory, len(class_names), epochs)
        state_dict = _import_ultralytics().YOLO(best_checkpoint_path).model.state_dict()
        half_state_dict = {name: tensor.half().contiguous() for name, tensor in state_dict.items()}
        save_file(half_state_dict, model_directory / WEIGHTS_FILE)
        (model_directory / BRANDS_FILE).write_text(json.dumps(class_names) + "\n")
        shutil.rmtree(work_directory)
        summary: TrainingSummary = {"epochs": epochs, "steps": epochs * steps_per_epoch}
        if data.max_steps:
            summary["max_steps"] = data.max_steps
        return summary

    def load(self, model_directory: Path) -> None:
        from safetensors.torch import load_file

        ultralytics = _import_ultralytics()
        self.class_names: list[str] = json.loads((model_directory / BRANDS_FILE).read_text())
        class_count = len(self.class_names)
        model = ultralytics.nn.tasks.DetectionModel(
            self._get_architecture(class_count), nc=class_count, verbose=False
        )
        model.load_state_dict(load_file(model_directory / WEIGHTS_FILE))
        self.predictor = ultralytics.models.yolo.detect.DetectionPredictor(
            overrides={
                "mode": "predict",
                "imgsz": self.config.image_size,
                "conf": self.config.threshold,
                "max_det": MAX_DETECTIONS,
                "rect": True,
                "device": get_device(),
                "save": False,
                "verbose": False,
            }
        )
        self.predictor.setup_model(model.eval(), verbose=False)

    def predict(self, records: Sequence[Post]) -> list[LogoPrediction]:
        return [{"boxes": self._detect_logos(post.images[0])} for post in records]

    def _detect_logos(self, image: ImageInput) -> list[BoxDict]:
        [result] = self.predictor(image.decode())
        scale = image.size[0] / result.orig_shape[1]  # From the working resolution to the original one.
        return [
            Box(
                x1 * scale, y1 * scale, x2 * scale, y2 * scale, score, self.class_names[int(class_id)]
            ).to_dict()
            for x1, y1, x2, y2, score, class_id in result.boxes.data.tolist()
        ]

    def _train_model(self, dataset_path: Path, work_directory: Path, class_count: int, epochs: int) -> Path:
        """Start or resume the run in `work_directory`, and return the path of its best checkpoint."""
        last_checkpoint_path = work_directory / RUN_NAME / "weights" / "last.pt"
        if last_checkpoint_path.exists():
            model = _import_ultralytics().YOLO(last_checkpoint_path)
            if model.ckpt["epoch"] >= 0:  # A finished run has epoch -1.
                model.train(resume=True)
        else:
            self._create_initial_model(work_directory, class_count).train(
                data=dataset_path,
                project=work_directory,
                name=RUN_NAME,
                exist_ok=True,
                epochs=epochs,
                imgsz=self.config.image_size,
                batch=self.config.batch_size,
                nbs=self.config.batch_size,
                device=get_device(),
                plots=False,
                close_mosaic=epochs // 4,
                warmup_epochs=min(MAX_WARMUP_EPOCHS, epochs / 10),
                amp=False,  # The AMP self-test of ultralytics downloads another model.
            )
        return last_checkpoint_path.with_name("best.pt")

    def _get_architecture(self, class_count: int) -> str | JsonObject:
        """Return the name of a model definition that ultralytics ships, or the ResNet definition."""
        if self.config.checkpoint:
            return f"{Path(self.config.checkpoint).stem}.yaml"
        return {"nc": class_count, **deepcopy(RESNET_ARCHITECTURE)}

    def _create_initial_model(self, work_directory: Path, class_count: int) -> Any:
        ultralytics = _import_ultralytics()
        if self.config.checkpoint:
            return fetch_file(self.config.checkpoint, "YOLO's checkpoint", ultralytics.YOLO)
        if "resnet18" not in self.context.backbones:
            raise HarnessError("YOLO needs `settings.checkpoint` or the backbone `resnet18`.")

        from safetensors.torch import load_file
        from torchvision.models import resnet18

        resnet = resnet18()
        resnet.load_state_dict(
            load_file(self.context.backbones["resnet18"].get_directory() / "model.safetensors")
        )
        architecture_path = work_directory / "start.yaml"
        architecture_path.write_text(yaml.safe_dump(self._get_architecture(class_count)))
        model = ultralytics.YOLO(architecture_path, task="detect")
        for layer, pretrained_layer in zip(model.model.model[0].m, resnet.children(), strict=False):
            layer.load_state_dict(pretrained_layer.state_dict())
        # `train` reinitializes a model unless it was loaded from a checkpoint file.
        initial_checkpoint_path = work_directory / "start.pt"
        model.save(initial_checkpoint_path)
        return ultralytics.YOLO(initial_checkpoint_path)


@cache
def _import_ultralytics() -> Any:
    """Import ultralytics in offline, single-process mode, without letting it replace `Image.open`."""
    config_directory = get_cache_path("ultralytics")
    font_path = config_directory / "Ultralytics" / "Arial.ttf"
    font_path.parent.mkdir(parents=True, exist_ok=True)
    font_path.touch()  # Prevents the download of a font, which only the disabled plots use.
    os.environ.update(
        YOLO_OFFLINE="1",
        YOLO_AUTOINSTALL="false",
        YOLO_VERBOSE="false",
        YOLO_CONFIG_DIR=str(config_directory),
        ULTRALYTICS_SAFE_LOAD="1",
    )
    # Import torch first: otherwise ultralytics limits it to one thread.
    import torch
    from torchvision.models.resnet import BasicBlock

    torch.serialization.add_safe_globals([BasicBlock])
    # ultralytics reads RANK and LOCAL_RANK at import time.
    with patch.dict(os.environ, RANK="-1", LOCAL_RANK="-1"), patch.object(Image, "open", Image.open):
        try:
            import ultralytics
        except ImportError as error:
            raise HarnessError("YOLO needs ultralytics: pip install 'moderation-harness[yolo]'") from error
    return ultralytics


def _export_dataset(
    data: TrainingData[Post, BoxLabels], class_names: list[str], work_directory: Path
) -> Path:
    """Write `data` in YOLO's format under `work_directory`, and return the path of its YAML file."""
    splits = {"train": data.train, "val": data.validation}
    data_directory = get_or_create_cached(
        work_directory / "data", partial(_write_splits, splits, class_names)
    )
    dataset_path = work_directory / "data.yaml"
    dataset_path.write_text(
        yaml.safe_dump({"path": str(data_directory), "names": class_names, "train": "train", "val": "val"})
    )
    return dataset_path


def _write_splits(
    splits: dict[str, list[Example[Post, BoxLabels]]], class_names: list[str], output_directory: Path
) -> None:
    for split_name, examples in splits.items():
        split_directory = output_directory / split_name
        split_directory.mkdir(parents=True)
        for index, example in enumerate(examples):
            image = example.record.images[0]
            image.decode().save(split_directory / f"{index}.jpg", quality=JPEG_QUALITY)
            lines = [_format_annotation(box, image.size, class_names) for box in example.labels["boxes"]]
            (split_directory / f"{index}.txt").write_text("".join(lines))


def _format_annotation(box: BoxDict, image_size: tuple[int, int], class_names: list[str]) -> str:
    """Return a line of class id, center x, center y, width and height, in fractions of `image_size`."""
    x1, y1, x2, y2 = (get_coordinates(box) / np.tile(image_size, 2)).clip(0, 1)
    return f"{class_names.index(box['label'])} {(x1 + x2) / 2} {(y1 + y2) / 2} {x2 - x1} {y2 - y1}\n"
