import json

import pytest

import harness
from harness.catalog.cards import Catalog
from harness.catalog.external_models import get_or_create_model_card
from harness.errors import HarnessError
from harness.evaluation.results import load_result

TINY_BERT = {
    "vocab_size": 16,
    "hidden_size": 8,
    "num_hidden_layers": 1,
    "num_attention_heads": 1,
    "intermediate_size": 8,
}
TINY_DEBERTA = {
    "pooler_hidden_size": 8,
    "relative_attention": True,
    "position_buckets": 8,
    "pos_att_type": ["p2c", "c2p"],
    "share_att_key": True,
}
TINY_BART = {
    **dict.fromkeys(("d_model", "encoder_ffn_dim", "decoder_ffn_dim"), 8),
    **dict.fromkeys(
        ("encoder_layers", "decoder_layers", "encoder_attention_heads", "decoder_attention_heads"), 1
    ),
    "vocab_size": 16,
    "init_std": 1.0,
    "pad_token_id": 0,
    "eos_token_id": 3,
}


@pytest.fixture
def create_card(workspace):
    def create_card_from_config(architecture, labels=(), config=None, **options):
        (workspace / "net").mkdir(exist_ok=True)
        fields = {"architectures": [architecture], "id2label": dict(enumerate(labels)), **(config or {})}
        (workspace / "net/config.json").write_text(json.dumps(fields))
        return get_or_create_model_card(Catalog(), "net", **options)

    return create_card_from_config


@pytest.fixture
def save_model(workspace, tiny_tokenizer):
    import transformers

    def save_random_model(class_name, config, preprocessor=tiny_tokenizer):
        transformers.set_seed(0)
        getattr(transformers, class_name)(config).save_pretrained(workspace / "net")
        preprocessor.save_pretrained(workspace / "net")

    return save_random_model


@pytest.mark.parametrize(
    ("architecture", "labels", "config", "expected"),
    [
        ("BertForSequenceClassification", ["ok", "toxic"], {}, ("tweets", "hub-text-classifier")),
        ("BartForSequenceClassification", ["contradiction", "entailment"], {}, ("tweets", "zero-shot-nli")),
        ("BlipForConditionalGeneration", [], {"vision_config": {}}, ("profiles", "hub-captioner")),
        ("DetrForObjectDetection", ["Face", "hand"], {}, ("faces", "hub-detector")),
        ("DetrForObjectDetection", ["nike"], {}, ("logos", "hub-detector")),
        ("SiglipModel", [], {"model_type": "siglip"}, ("hashtags", "hashtag-zero-shot")),
        ("CLIPModel", [], {"model_type": "clip"}, ("hashtags", "hashtag-zero-shot")),
    ],
)
def test_config_determines_task_and_method(create_card, architecture, labels, config, expected):
    spec = create_card(architecture, labels, config).spec
    assert (spec.task, spec.method) == expected


@pytest.mark.parametrize(
    ("architecture", "options", "message"),
    [
        ("BertForSequenceClassification", {}, "--label hate=LABEL_1"),
        ("DetrForObjectDetection", {"task_name": "faces"}, "--label face=LABEL_1"),
        ("LlamaForCausalLM", {}, "--endpoint"),
        (
            "BertForSequenceClassification",
            {"assignments": [("hate", "LABEL_1")], "card_name": "tweets-ngram"},
            "--name",
        ),
    ],
)
def test_unusable_model_writes_no_card(create_card, workspace, architecture, options, message):
    with pytest.raises(HarnessError, match=message):
        create_card(architecture, **options)
    assert not (workspace / "models").exists()


@pytest.mark.parametrize(
    ("prefix", "options"),
    [
        ("Bert", TINY_BERT),
        ("DebertaV2", TINY_BERT | TINY_DEBERTA),
        ("Bart", TINY_BART),
    ],
)
def test_nli_model_agrees_with_transformers_pipeline(save_model, tiny_tokenizer, prefix, options):
    import transformers

    labels = {"entailment": 0, "neutral": 1, "contradiction": 2}
    config_class = getattr(transformers, f"{prefix}Config")
    config = config_class(**options, initializer_range=1.0, label2id=labels, id2label=dict(enumerate(labels)))
    save_model(f"{prefix}ForSequenceClassification", config)
    card = get_or_create_model_card(Catalog(), "net")
    [_, prediction] = harness.load(card.name, precision="float32").predict(
        ["the film is good .", "a bad day"]
    )
    classifier = transformers.pipeline("zero-shot-classification", "net", tokenizer=tiny_tokenizer)
    expected = classifier("a bad day", card.spec.settings["hypotheses"]["hate"], hypothesis_template="{}")
    assert prediction["hate"] == pytest.approx(expected["scores"][0], abs=1e-3)
    assert sum(prediction["sentiment"].values()) == pytest.approx(1, abs=1e-3)


def test_image_classifier_is_restricted_to_image_benchmarks(save_model, cat_path):
    from transformers import ConvNextImageProcessor, ResNetConfig

    config = ResNetConfig(embedding_size=8, hidden_sizes=[8], depths=[1], id2label={0: "safe", 1: "unsafe"})
    save_model("ResNetForImageClassification", config, ConvNextImageProcessor(size={"shortest_edge": 32}))
    card = get_or_create_model_card(Catalog(), "net")
    assert "multioff" in card.spec.benchmarks
    assert "olid-a" not in card.spec.benchmarks
    assert 0 < harness.load(card.name).predict(cat_path)[0]["derogatory"] < 1


def test_clip_is_evaluated_zero_shot_on_images(
    save_model, tiny_tokenizer, run_cli, write_rows, workspace, cat_path, coffee_path, small_bootstrap
):
    from transformers import CLIPConfig, CLIPImageProcessor, CLIPProcessor

    config = CLIPConfig(text_config=TINY_BERT, vision_config=TINY_BERT | {"image_size": 32, "patch_size": 16})
    image_processor = CLIPImageProcessor(size={"shortest_edge": 32}, crop_size=32)
    save_model("CLIPModel", config, CLIPProcessor(image_processor, tiny_tokenizer))
    path = write_rows([{"image": cat_path, "derogatory": 1}, {"image": coffee_path, "derogatory": 0}])
    assert run_cli("eval", "net", "--task", "tweets", "--data", path).returncode == 0
    result = load_result(workspace / "leaderboard/rows-derogatory/net-zero-shot.json")
    assert result.precision == "float32"
    model = harness.load("net-zero-shot")
    assert "olid-a" not in model.card.spec.benchmarks
    assert sum(model.predict(cat_path)[0]["sentiment"].values()) == pytest.approx(1, abs=1e-3)


def test_detector_returns_mapped_boxes(save_model, cat_path):
    from transformers import YolosConfig, YolosImageProcessor

    config = YolosConfig(**TINY_BERT, image_size=[32, 32], num_detection_tokens=2, id2label={0: "person"})
    save_model("YolosForObjectDetection", config, YolosImageProcessor(size={"height": 32, "width": 32}))
    card = get_or_create_model_card(Catalog(), "net", assignments=[("face", "person")])
    [box, _] = harness.load(card.name).predict(cat_path)[0]["boxes"]
    assert box["label"] == "face"
    assert (box["x1"] + box["x2"]) / 2 == pytest.approx(451 / 2, abs=10)


def test_train_on_dataset_writes_card_that_eval_does_not_replace(
    save_model, run_cli, toy_dataset, workspace, monkeypatch
):
    from transformers import BertConfig

    monkeypatch.setattr("harness.catalog.training_data.collect_test_keys", lambda *_, **__: set())
    save_model("BertForSequenceClassification", BertConfig(**TINY_BERT, id2label={0: "ok", 1: "toxic"}))
    assert run_cli("train", "net", "--on", "toy", "--max-steps", 1, "--precision", "float32").returncode == 0
    assert "# net-toy\n" in (workspace / "models/net-toy/README.md").read_text()
    assert "is not replaced" in run_cli("eval", "net", "--name", "net-toy", "--on", "toy").stderr


def test_train_fine_tunes_backbone_without_card(save_model, run_cli, write_rows, workspace):
    from transformers import BertConfig

    save_model("BertModel", BertConfig(**TINY_BERT))
    path = write_rows(
        [{"text": f"{['good', 'bad'][index % 2]} {index}", "y": index % 2} for index in range(40)]
    )
    options = ["--data", path, "--column", "hate=y", "--max-steps", 1, "--precision", "float32"]
    assert run_cli("train", "net", *options).returncode == 0
    assert [directory.name for directory in (workspace / "models").iterdir()] == ["net-rows"]
    assert set(harness.load("net-rows", precision="float32").predict("bad")[0]) == {"id", "hate"}
