"""The policy file: which models run, and the thresholds at which their scores lead to an action."""

from collections.abc import Hashable
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import yaml
from pydantic import Field, PrivateAttr, ValidationError, field_validator, model_validator

from harness.catalog.card_files import create_validation_error
from harness.catalog.schema import StrictModel
from harness.errors import HarnessError
from harness.inputs.readers.source import read_text
from harness.moderation.schema import Action
from harness.tasks.tweets.language.detection import LANGUAGES
from harness.utils.atomic import atomic_write
from harness.utils.formats import check_format_version

DEFAULT_POLICY_PATH = Path(__file__).with_name("default_policy.yaml")
POLICY_FORMAT_VERSION = 1
ACTIONS: tuple[Action, ...] = ("log", "review", "block")
"""In increasing order of severity."""
YAML_LINE_WIDTH = 110

type Threshold = Annotated[float, Field(ge=0, le=1, strict=True)]
type ModelAlias = Annotated[str, Field(pattern=r"^[\w-]+$")]
type OpenAiCategory = Literal[
    "harassment", "harassment/threatening", "hate", "hate/threatening", "illicit", "illicit/violent",
    "self-harm", "self-harm/instructions", "self-harm/intent", "sexual", "sexual/minors",
    "violence", "violence/graphic",
]  # fmt: skip
type PerspectiveAttribute = Annotated[str, Field(pattern=r"^[A-Z][A-Z0-9_]*$")]


class Thresholds(StrictModel):
    """The lowest score that leads to each action. An action without a threshold is never taken."""

    log: Threshold | None = None
    review: Threshold | None = None
    block: Threshold | None = None

    def select_action(self, score: float) -> tuple[Action, float] | None:
        """Return the most severe action whose threshold `score` reaches, with that threshold."""
        for action in reversed(ACTIONS):
            threshold: float | None = getattr(self, action)
            if threshold is not None and score >= threshold:
                return action, threshold
        return None


class Rule(Thresholds):
    """One probability output of one model, with its thresholds."""

    score: str = Field(pattern=r"^[\w-]+\..+$")
    """`MODEL.OUTPUT`: a key of `Policy.models`, then a dotted path into that model's prediction."""
    input: Literal["post", "comments"] = "post"
    """Whether the model scores the post, or each of its comments as a separate text."""
    labels: list[str] | None = None
    """The box labels or hashtags that count. None counts all."""
    unsure: Literal["review", "allow"] = "review"
    """The decision for an input that the model cannot judge."""
    languages: dict[str, Thresholds] = Field(default_factory=dict)
    """By language, the thresholds that replace the rule's. An explicit null disables an action."""
    description: str = ""

    @field_validator("languages")
    @classmethod
    def _check_languages(cls, languages: dict[str, Thresholds]) -> dict[str, Thresholds]:
        for language in languages:
            if language not in LANGUAGES:
                raise ValueError(f"'{language}' is not one of {', '.join(LANGUAGES)}")
        return languages

    @property
    def model_alias(self) -> str:
        return self.score.partition(".")[0]

    @property
    def output(self) -> str:
        return self.score.partition(".")[2]

    def get_thresholds(self, language: str | None) -> Thresholds:
        """Return the thresholds for `language`. `hi-Latn` inherits from `hi`, and `hi` from the rule."""
        values: dict[str, float | None] = {action: getattr(self, action) for action in ACTIONS}
        for tag in (language.partition("-")[0], language) if language else ():
            if tag in self.languages:
                values |= self.languages[tag].model_dump(exclude_unset=True)
        return Thresholds.model_construct(None, **values)


class Policy(StrictModel):
    """A validated policy file."""

    format: Literal[1] = 1
    models: dict[ModelAlias, str]
    """By alias: a model name, a task name (for its default model), a directory or a Hub reference."""
    rules: dict[str, Rule] = Field(min_length=1)
    gallery: str | None = None
    """The path of a gallery, for the logo, face and hashtag models."""
    openai: dict[OpenAiCategory, str | None] = Field(default_factory=dict)
    """The rule behind a category of `/v1/moderations`, where it differs from the default."""
    perspective: dict[PerspectiveAttribute, str | None] = Field(default_factory=dict)
    """The rule behind an attribute of `comments:analyze`, where it differs from the default."""

    _directory: Path = PrivateAttr(default_factory=Path)

    @model_validator(mode="after")
    def _check_references(self) -> Self:
        for name, rule in self.rules.items():
            if rule.model_alias not in self.models:
                raise ValueError(
                    f"`rules.{name}.score` names the model '{rule.model_alias}', "
                    f"and `models` has only {', '.join(self.models)}"
                )
        for category, rule_name in (*self.openai.items(), *self.perspective.items()):
            if rule_name is None:
                continue
            if rule_name not in self.rules or self.rules[rule_name].input != "post":
                raise ValueError(f"`{category}` must name a rule whose `input` is post, not '{rule_name}'")
        return self

    @property
    def directory(self) -> Path:
        """The base of the relative paths in `models` and `gallery`: the directory of the policy file."""
        return self._directory

    def replace_thresholds(
        self, rule_name: str, thresholds: dict[Action, float | None], language: str | None = None
    ) -> Policy:
        """Return a copy in which the rule has `thresholds`, for `language` or by default."""
        document = self.to_document()
        target = document["rules"][rule_name]
        if language:
            target = target.setdefault("languages", {}).setdefault(language, {})
        target.update(thresholds)
        return parse_policy(document, directory=self.directory)

    def to_document(self) -> dict[str, Any]:
        """Return the fields that were set, as plain values that `parse_policy` accepts."""
        document = {"format": self.format, **self.model_dump(mode="json", exclude_unset=True)}
        document["rules"] = {
            name: {"score": rule["score"], **rule} for name, rule in document["rules"].items()
        }
        return document


class _UniqueKeyLoader(yaml.SafeLoader):
    """Rejects a duplicate key, with which YAML would silently drop a rule."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        keys = set()
        for key_node, _ in node.value:
            if isinstance(key_node, yaml.ScalarNode):
                if key_node.value in keys:
                    raise yaml.YAMLError(f"line {key_node.start_mark.line + 1} repeats `{key_node.value}`")
                keys.add(key_node.value)
        return super().construct_mapping(node, deep)


def parse_policy(document: object, subject: object = "The policy", directory: Path = Path()) -> Policy:
    """Validate the content of a policy file. `subject` names it in an error message.

    Raises:
        HarnessError: A field is invalid, or refers to a model alias or a rule that does not exist.
    """
    if not isinstance(document, dict):
        raise HarnessError(f"{subject} must be a mapping with the keys `models` and `rules`.")
    try:
        policy = Policy.model_validate(document)
    except ValidationError as error:
        raise create_validation_error(subject, error) from error
    policy._directory = directory
    return policy


def load_policy(path: str | Path | None = None) -> Policy:
    """Read the policy file at `path`, or the built-in policy.

    Raises:
        HarnessError: The file is missing or invalid.
    """
    path = DEFAULT_POLICY_PATH if path is None else Path(path)
    if not path.is_file():
        raise HarnessError(f"There is no policy file at {path}.")
    try:
        document = yaml.load(read_text(path), _UniqueKeyLoader)
    except (yaml.YAMLError, ValueError) as error:  # ValueError: an invalid date, such as 2024-13-01.
        raise HarnessError(f"{path} is not valid YAML: {error}") from error
    if isinstance(document, dict) and "format" in document:
        check_format_version(document["format"], POLICY_FORMAT_VERSION, path)
    return parse_policy(document, path, path.resolve().parent)


def serialize_policy(policy: Policy) -> str:
    """Return `policy` as YAML. Comments are not kept; a rule's `description` is."""
    return yaml.safe_dump(
        policy.to_document(),
        sort_keys=False,
        allow_unicode=True,
        default_flow_style=None,
        width=YAML_LINE_WIDTH,
    )


def save_policy(policy: Policy, path: Path) -> None:
    """Atomically write `policy` to `path`."""
    with atomic_write(path) as temporary_path:
        temporary_path.write_text(serialize_policy(policy), "utf-8")
