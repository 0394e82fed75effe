import weakref

import numpy as np
import pytest
from pydantic import ValidationError

from harness.runtime.backbone import Backbone
from harness.runtime.context import RuntimeContext
from harness.tasks.tweets import fine_tuning
from harness.tasks.tweets.encoder import DistillationConfig, EncoderConfig, FineTunedEncoder, LabelledTexts
from harness.tasks.tweets.outputs import IGNORE_INDEX
from harness.training.config import TrainingConfig

LABELLED_TEXTS = LabelledTexts(["a good day", "bad day"] * 8, np.array([[0], [1]] * 8))


def create_recipe(step_count):
    return {"epochs": 0.1, "min_steps": step_count, "batch_size": 8, "learning_rate": 0.01, "validations": 1}


def create_teacher_settings(**overrides):
    settings = {"repo": "test/teacher", "revision": "0" * 40, "min_rows": len(LABELLED_TEXTS.texts)}
    return settings | {"recipe": create_recipe(3), "student_recipe": create_recipe(4)} | overrides


@pytest.fixture
def create_encoder(save_tiny_encoder, tmp_path, monkeypatch):
    backbone = Backbone(path=save_tiny_encoder(tmp_path / "base"))
    monkeypatch.setattr(DistillationConfig, "create_backbone", lambda config: backbone)

    def create_student(**teacher_overrides):
        config = EncoderConfig(recipe=create_recipe(2), teacher=create_teacher_settings(**teacher_overrides))
        return FineTunedEncoder(backbone, ["hate"], config, RuntimeContext("float32"))

    return create_student


def fit_encoder(encoder, directory, max_steps=None):
    return encoder.fit(LABELLED_TEXTS, LABELLED_TEXTS, directory / "run.pt", directory, max_steps)


def test_distillation_trains_teacher_and_student_with_their_recipes(create_encoder, tmp_path):
    summary = fit_encoder(create_encoder(), tmp_path)
    assert summary["teacher"]["steps"] == 3
    assert summary["steps"] == 4


def test_max_steps_limits_teacher(create_encoder, tmp_path):
    assert fit_encoder(create_encoder(), tmp_path, max_steps=1)["teacher"]["steps"] == 1


def test_small_training_set_skips_teacher(create_encoder, tmp_path):
    summary = fit_encoder(create_encoder(min_rows=100), tmp_path)
    assert "teacher" not in summary
    assert summary["steps"] == 2


def test_student_learns_from_teacher_logits_alone(create_encoder, tmp_path, monkeypatch):
    create_rows = fine_tuning.create_rows

    def create_rows_without_student_labels(sequences, targets, teacher_logits=None):
        if teacher_logits is not None:
            targets = np.full_like(targets, IGNORE_INDEX)
        return create_rows(sequences, targets, teacher_logits)

    monkeypatch.setattr(fine_tuning, "create_rows", create_rows_without_student_labels)
    encoder = create_encoder(recipe=create_recipe(30), student_recipe=create_recipe(30))

    fit_encoder(encoder, tmp_path)

    encoder.load(tmp_path)
    assert encoder.compute_logits(["a good day", "bad day"]).argmax(axis=1).tolist() == [0, 1]


def test_teacher_is_freed_before_student_trains(create_encoder, tmp_path, monkeypatch):
    train_model = fine_tuning.train_model
    trained_models = weakref.WeakSet()
    live_model_counts = []

    def train_and_track_model(*arguments):
        live_model_counts.append(len(trained_models))
        model, summary = train_model(*arguments)
        trained_models.add(model.scorer)
        return model, summary

    monkeypatch.setattr(fine_tuning, "train_model", train_and_track_model)
    fit_encoder(create_encoder(), tmp_path)
    assert live_model_counts == [0, 0]


def test_refinement_learns_targeted_rows_and_preserves_unlabelled_replay(create_encoder, tmp_path):
    encoder = create_encoder(recipe=create_recipe(30), student_recipe=create_recipe(30))
    fit_encoder(encoder, tmp_path)
    targeted = LabelledTexts(["zzz zzz"] * 8, np.ones((8, 1), np.int64))
    replay = LabelledTexts(LABELLED_TEXTS.texts, np.full_like(LABELLED_TEXTS.targets, IGNORE_INDEX))

    encoder.refine(
        targeted, replay, LABELLED_TEXTS, TrainingConfig(**create_recipe(40)), tmp_path / "run.pt", tmp_path
    )

    encoder.load(tmp_path)
    logits = encoder.compute_logits(["a good day", "bad day", "zzz zzz"])
    assert logits.argmax(axis=1).tolist() == [0, 1, 1]


@pytest.mark.parametrize("row_count", [0, 3, 10, 50])
def test_sample_keeps_texts_paired_with_targets(row_count):
    rows = LabelledTexts([str(index) for index in range(10)], np.arange(10)[:, None]).sample(row_count)
    assert len(set(rows.texts)) == min(row_count, 10)
    assert rows.texts == [str(target) for target in rows.targets[:, 0]]


def test_teacher_requires_pinned_revision():
    with pytest.raises(ValidationError, match="40 hexadecimal"):
        DistillationConfig(**create_teacher_settings(revision="main"))
