"""Fixtures for every test directory."""

import json
import re
import subprocess
from importlib.util import find_spec
from pathlib import Path

import pytest
import yaml
from hypothesis import settings
from PIL import Image, ImageDraw, ImageFont, ImageOps

import harness
from harness.cli.main import main
from harness.modeling import dlib_weights
from harness.runtime.calibration_data import get_sample_path
from harness.runtime.context import RuntimeContext
from harness.tasks import registry
from harness.tasks.base import Method

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

BACKBONE_FIXTURES = {"hashtag_model", "tweet_model", "profile_model", "dlib_directory"}
CARD_FORMATS = {"models": 2, "datasets": 1}


@pytest.hookimpl(tryfirst=True)  # Before `-m` deselects tests.
def pytest_collection_modifyitems(items):
    """Mark each test that uses a pretrained model through a fixture, directly or indirectly."""
    for item in items:
        if not BACKBONE_FIXTURES.isdisjoint(item.fixturenames):
            item.add_marker(pytest.mark.backbone)


@pytest.fixture(scope="session")
def cat_path():
    return get_sample_path("chelsea.png")


@pytest.fixture(scope="session")
def coffee_path():
    return get_sample_path("coffee.png")


@pytest.fixture(scope="session")
def astronaut_path():
    return get_sample_path("astronaut.png")


@pytest.fixture(scope="session")
def portrait_directory(astronaut_path, tmp_path_factory):
    """Five variants of one portrait."""
    directory = tmp_path_factory.mktemp("portraits")
    image = Image.open(astronaut_path).convert("RGB")
    variants = [
        image,
        image.rotate(12),
        ImageOps.mirror(image),
        image.crop((90, 0, 400, 300)),
        image.convert("L"),
    ]
    for index, variant in enumerate(variants):
        variant.save(directory / f"astronaut{index}.jpg")
    return directory


@pytest.fixture(scope="session")
def render_text_image():
    def find_font(line):
        script = "Devanagari" if "\u0900" <= line[0] < "\u0980" else "Bengali" if line[0] > "z" else ""
        path = subprocess.check_output(["fc-match", "-f", "%{file}", f"Noto Sans {script}"], text=True)
        return ImageFont.truetype(path, 52)

    def render_lines(*lines, text_color="black", background_color="white"):
        image = Image.new("RGB", (900, 80 + 100 * len(lines)), background_color)
        for index, line in enumerate(lines):
            ImageDraw.Draw(image).text((40, 40 + 100 * index), line, text_color, find_font(line))
        return image

    return render_lines


@pytest.fixture
def runtime():
    return RuntimeContext()


@pytest.fixture(scope="session")
def hashtag_model():
    return harness.load("hashtags")


@pytest.fixture(scope="session")
def tweet_model():
    return harness.load("tweets")


@pytest.fixture(scope="session")
def profile_model():
    return harness.load("profiles")


@pytest.fixture(scope="session")
def dlib_directory():
    """dlib's models from a package, so that nothing is downloaded. King's ResNet also replaces Taguchi's.

    The package is not imported, since it needs an old setuptools.
    """
    directory = Path(find_spec("face_recognition_models").origin).with_name("models")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MODHARNESS_DLIB", str(directory))
        patch.setattr(dlib_weights, "TAGUCHI_RESNET", dlib_weights.KING_RESNET)
        yield directory


@pytest.fixture(scope="session")
def constant_model_directory(tmp_path_factory):
    """A tweet model without a backbone, for tests of input and output."""
    directory = tmp_path_factory.mktemp("constant")
    rows = "".join(f"post {chr(ord('a') + index)},{index % 2}\n" for index in range(20))
    (directory / "in.csv").write_text(f"Wording,Abusive\n{rows}")
    options = ["--data", str(directory / "in.csv"), "--workspace", str(directory), "--name", "constant"]
    assert main(["train", "tweets-majority", *options, "--column=text=Wording", "--column=hate=Abusive"]) == 0
    return directory / "models/constant"


@pytest.fixture(scope="session")
def tiny_tokenizer():
    from transformers import BertTokenizer

    tokens = "[PAD] [UNK] [CLS] [SEP] [MASK] a the red blue square good bad day film . is"
    return BertTokenizer(vocab={token: token_id for token_id, token in enumerate(tokens.split())})


@pytest.fixture(scope="session")
def tiny_resnet(tmp_path_factory):
    """A card's backbone entry for a ResNet with random weights."""
    import transformers

    directory = tmp_path_factory.mktemp("resnet")
    transformers.set_seed(0)
    config = transformers.ResNetConfig(embedding_size=8, hidden_sizes=[16], depths=[1])
    transformers.ResNetModel(config).save_pretrained(directory)
    transformers.ConvNextImageProcessor(size={"shortest_edge": 64}).save_pretrained(directory)
    return {"path": str(directory)}


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("MODHARNESS_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def small_bootstrap(monkeypatch):
    """Use fewer bootstrap resamples, which dominate the time of a small evaluation."""
    monkeypatch.setattr("harness.evaluation.bootstrap.RESAMPLE_COUNT", 50)


@pytest.fixture
def write_card(workspace):
    """Write a card into "models" or "datasets" of the workspace, and return its directory."""

    def write_card_file(collection, name, **spec):
        directory = workspace / collection / name
        directory.mkdir(parents=True, exist_ok=True)
        block = {"format": CARD_FORMATS[collection], "summary": "For a test.", **spec}
        (directory / "README.md").write_text(f"---\n{yaml.safe_dump({'modharness': block})}---\n")
        return directory

    return write_card_file


class KeywordMethod(Method):
    """Scores "hate=0.7" as that probability, and a red image as `hate`. "lang=hi" sets the language."""

    def predict(self, records):
        return [self.score_post(post) for post in records]

    def score_post(self, post):
        values = dict(re.findall(r"(\w+)=([\w-]+(?:\.\d+)?)", post.text))
        scores = {name: float(values.get(name, 0.01)) for name in self.context.outputs}
        if any(image.decode().getpixel((0, 0)) == (255, 0, 0) for image in post.images):
            scores["hate"] = 0.95
        return {**scores, "language": values.get("lang", "en")}


@pytest.fixture(scope="module")
def keyword_policy_path(tmp_path_factory):
    """A policy whose only model is a `KeywordMethod`."""
    directory = tmp_path_factory.mktemp("policy")
    outputs = ["hate", "threat", "targeted_insult", "profane", "derogatory"]
    spec = {"format": 2, "summary": "For a test.", "task": "tweets", "method": "keyword", "outputs": outputs}
    spec["parts"] = {"ocr": "ocr-none"}  # Marks it as a model that reads images.
    (directory / "keyword").mkdir()
    (directory / "keyword/README.md").write_text(f"---\n{yaml.safe_dump({'modharness': spec})}---\n")
    rules = {name: {"score": f"abuse.{name}", "review": 0.5, "block": 0.9} for name in outputs}
    rules["hate"]["languages"] = {"hi": {"review": 0.3}}
    rules["comments"] = {"score": "abuse.hate", "input": "comments", "review": 0.5}
    (directory / "policy.yaml").write_text(yaml.safe_dump({"models": {"abuse": "./keyword"}, "rules": rules}))
    get_method_class = registry.get_method_class
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            registry,
            "get_method_class",
            lambda method_id: KeywordMethod if method_id == "keyword" else get_method_class(method_id),
        )
        yield directory / "policy.yaml"


@pytest.fixture
def write_rows(workspace):
    """Write JSON Lines into the workspace, and return the path."""

    def write_json_lines(rows, name="rows.jsonl"):
        path = workspace / name
        path.write_text("".join(json.dumps(row, default=str) + "\n" for row in rows))
        return path

    return write_json_lines


@pytest.fixture
def run_cli(workspace, capsys):
    """Run `modharness` in this process, and return a `CompletedProcess`."""

    def run_command(*arguments):
        exit_code = main([str(argument) for argument in arguments])
        return subprocess.CompletedProcess(arguments, exit_code, *capsys.readouterr())

    return run_command


@pytest.fixture
def publish_source(tmp_path, monkeypatch, empty_cache):
    """Commit files to a local repository that git fetches instead of github.com/test/data."""
    directory = tmp_path / "remote"

    def run_git(*arguments):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
        return subprocess.check_output(["git", "-C", directory, *identity, *arguments], text=True).strip()

    def commit_files(files):
        for name, content in files.items():
            (directory / name).parent.mkdir(parents=True, exist_ok=True)
            (directory / name).write_text(content)
        run_git("init", "--quiet")
        run_git("add", ".")
        run_git("commit", "--quiet", "-m", "Add data")
        monkeypatch.setenv("GIT_CONFIG_COUNT", "1")
        monkeypatch.setenv("GIT_CONFIG_KEY_0", f"url.{directory.as_uri()}.insteadOf")
        monkeypatch.setenv("GIT_CONFIG_VALUE_0", "https://github.com/test/data")
        return {"repo": "test/data", "commit": run_git("rev-parse", "HEAD")}

    return commit_files


@pytest.fixture
def toy_dataset(publish_source, write_card):
    """The dataset and benchmark "toy", in TweetEval's layout. One training row duplicates a test row."""
    files = {"elsewhere.txt": "Outside the card's `paths`."}
    for split, indices in {"train": range(60), "val": range(60, 80), "test": range(80, 140)}.items():
        rows = [(f"{'vile' if index % 2 else 'lovely'} post {index}", index % 2) for index in indices]
        if split == "train":
            rows.append(("@someone VILE post, 81!", 1))
        files[f"data/{split}_text.txt"] = "\n".join(text for text, _ in rows)
        files[f"data/{split}_labels.txt"] = "\n".join(str(label) for _, label in rows)
    return write_card(
        "datasets",
        "toy",
        task="tweets",
        builder="sentiment:tweeteval",
        options={"folder": "data", "output": "hate", "classes": [False, True]},
        sources={"tweeteval": publish_source(files) | {"paths": ["data/"]}},
        benchmarks=[{"name": "toy", "summary": "Toy.", "output": "hate", "metric": "macro_f1"}],
    )
