"""`Moderator`, which runs the models of a policy on whole posts."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import replace
from typing import NamedTuple, Self

from harness.catalog.cards import Catalog
from harness.catalog.galleries import load_gallery_model
from harness.catalog.models import Model, iter_batches, iter_parsed_rows
from harness.catalog.python_inputs import ModelInput, ModelInputs, read_input_rows
from harness.errors import HarnessError
from harness.inputs.gallery import Gallery
from harness.inputs.records import Post, Profile
from harness.moderation.decision import LocalizedItem, decide_post
from harness.moderation.policy import Policy, Rule
from harness.moderation.posts import ParsedPost, PostTask, parse_post
from harness.moderation.schema import ModerationResult
from harness.moderation.scores import BOX_OUTPUT, HASHTAG_OUTPUT, extract_items
from harness.runtime.feature_cache import FeatureCache
from harness.tasks.base import Prediction
from harness.types import Precision


class _Subject(NamedTuple):
    """One record that a model scores. `number` is its 1-based index among the comments or the images."""

    post_index: int
    input: str
    number: int | None
    record: Post | Profile

    @property
    def language_key(self) -> tuple[int, int | None]:
        """Each comment has its own language, and everything else has that of the post."""
        return self.post_index, self.number if self.input == "comments" else None


class CheckResult(NamedTuple):
    """One model's `predictions` for a post, and the `result` of the rules whose models have run so far."""

    model_alias: str
    predictions: list[Prediction]
    result: ModerationResult


type _Outcomes = list[tuple[_Subject, Prediction]]


class Moderator:
    """A policy with its models, whose weights are loaded at their first prediction.

    Args:
        policy: The models, rules and thresholds.
        catalog: Resolves the names in `policy.models`.
        precision: "fast" for the fastest precision that the hardware supports, or "float32".
        models: By alias, models to use instead of creating those that `policy` names.

    Attributes:
        rules: The rules that are applied, by name.
        models: By alias, the models that `rules` read. They share one feature cache.
        task: Reads rows from tables and exports.

    Raises:
        HarnessError: A model does not exist, or lacks an output that a rule reads.
    """

    def __init__(
        self,
        policy: Policy,
        catalog: Catalog,
        precision: Precision = "fast",
        models: Mapping[str, Model] | None = None,
    ) -> None:
        self.policy = policy
        self.rules = dict(policy.rules)
        self.task = PostTask()
        self.models = dict(models) if models else _create_models(policy, catalog, precision)
        for name, rule in self.rules.items():
            _check_rule(name, rule, self.models[rule.model_alias])

    def select_rules(self, rule_names: Collection[str]) -> Self:
        """Return a moderator that shares the loaded models, and runs only those that `rule_names` read."""
        moderator = copy(self)
        moderator.rules = {name: rule for name, rule in self.rules.items() if name in rule_names}
        moderator.models = {
            rule.model_alias: self.models[rule.model_alias] for rule in moderator.rules.values()
        }
        return moderator

    def get_run_state(self) -> object:
        """Return everything besides a post that determines its result, apart from the hardware."""
        model_states = {alias: model.get_run_state() for alias, model in self.models.items()}
        return self.policy.model_dump(mode="json"), list(self.rules), model_states

    def predict(
        self, posts: ModelInputs, *, columns: Mapping[str, str] | None = None
    ) -> list[ModerationResult]:
        """Return one result per post, in order. An unreadable post gets `review`, and raises nothing.

        Args:
            posts: One post, an iterable of them, a pandas or polars DataFrame, or a `datasets.Dataset`.
            columns: The input's name for each column, such as `{"text": "Review"}`.

        Raises:
            HarnessError: A model is untrained or unavailable, or a rule's score is not a probability.
        """
        return list(self.stream(posts, columns=columns))

    def stream(
        self, posts: ModelInputs, *, columns: Mapping[str, str] | None = None
    ) -> Iterator[ModerationResult]:
        """As `predict`, but yield the results, holding one batch in memory at a time."""
        for batch in iter_batches(self._parse_posts(posts, columns), ParsedPost.list_records):
            outcomes_by_alias = {alias: self._run_model(alias, batch) for alias in self._order_aliases()}
            yield from self._decide_posts(batch, outcomes_by_alias)

    def iter_checks(self, post: ModelInput) -> Iterator[CheckResult]:
        """Moderate one post, and yield after each model. The last `result` is that of `predict`."""
        parsed_posts = list(self._parse_posts([post], None))
        outcomes_by_alias = {}
        for alias in self._order_aliases():
            outcomes = outcomes_by_alias[alias] = self._run_model(alias, parsed_posts)
            [result] = self._decide_posts(parsed_posts, outcomes_by_alias)
            yield CheckResult(alias, [prediction for _, prediction in outcomes], result)

    def _parse_posts(self, posts: ModelInputs, columns: Mapping[str, str] | None) -> Iterator[ParsedPost]:
        post_inputs = {model.task.post_input for model in self.models.values()}
        reads_comments = any(rule.input == "comments" for rule in self.rules.values())
        rows = read_input_rows(self.task, posts, columns)
        return iter_parsed_rows(lambda row: parse_post(row, post_inputs, reads_comments), rows)

    def _order_aliases(self) -> list[str]:
        """A category model runs last, to read the embeddings that the others leave in the feature cache."""
        return sorted(self.models, key=lambda alias: self.models[alias].task.reuses_features)

    def _decide_posts(
        self, posts: Sequence[ParsedPost], outcomes_by_alias: Mapping[str, _Outcomes]
    ) -> Iterator[ModerationResult]:
        languages: dict[tuple[int, int | None], str] = {}
        for outcomes in outcomes_by_alias.values():
            for subject, prediction in outcomes:
                if prediction.get("language"):
                    languages.setdefault(subject.language_key, prediction["language"])

        items_by_post: list[dict[str, list[LocalizedItem]]] = [defaultdict(list) for _ in posts]
        for name, rule in self.rules.items():
            for subject, prediction in outcomes_by_alias.get(rule.model_alias, ()):
                if subject.input == rule.input:
                    items = extract_items(rule, prediction, subject.record, subject.number)
                    language = languages.get(subject.language_key)
                    items_by_post[subject.post_index][name] += [(item, language) for item in items]
        for index, post in enumerate(posts):
            language = languages.get((index, None))
            yield decide_post(post.id, self.rules, items_by_post[index], post.errors, language)

    def _run_model(self, alias: str, posts: Sequence[ParsedPost]) -> _Outcomes:
        """Score everything that the model's rules read in `posts`, in one batch."""
        model = self.models[alias]
        inputs = {rule.input for rule in self.rules.values() if rule.model_alias == alias}
        subjects = [
            subject
            for post_index, post in enumerate(posts)
            for subject in _list_subjects(model, post_index, post)
            if subject.input in inputs
        ]
        predictions = model.predict_records([subject.record for subject in subjects])
        return list(zip(subjects, predictions, strict=True))


def _list_subjects(model: Model, post_index: int, parsed: ParsedPost) -> list[_Subject]:
    """Return the records of a post that `model` can score. They all refer to the same `ImageInput`s."""
    post_input = model.task.post_input
    post = parsed.post
    if post_input == "account":
        return [_Subject(post_index, "post", None, parsed.profile)] if parsed.profile else []
    if post_input == "images":
        return [
            _Subject(post_index, "post", number, Post(image=image, gallery=model.gallery))
            for number, image in enumerate(post.images, 1)
        ]
    subjects = [
        _Subject(post_index, "comments", number, Post(comment))
        for number, comment in enumerate(parsed.comments, 1)
    ]
    if "image" not in model.list_input_types():
        post = Post(post.text)
    if (post.text or post.images) and (post_input != "hashtags" or post.hashtags):
        subjects.insert(0, _Subject(post_index, "post", None, replace(post, gallery=model.gallery)))
    return subjects


def _create_models(policy: Policy, catalog: Catalog, precision: Precision) -> dict[str, Model]:
    feature_cache = FeatureCache()
    gallery = Gallery.load(policy.directory / policy.gallery) if policy.gallery else None
    models = {}
    for alias in dict.fromkeys(rule.model_alias for rule in policy.rules.values()):
        name = policy.models[alias]
        if "/" in name and (policy.directory / name).is_dir():
            name = str(policy.directory / name)
        model = Model(catalog.get_model_card(name), catalog, precision, feature_cache=feature_cache)
        if gallery and model.task.supports_gallery:
            model = load_gallery_model(gallery, name, catalog, precision, feature_cache)
        models[alias] = model
    return models


def _check_rule(name: str, rule: Rule, model: Model) -> None:
    """Reject a mistyped output now. Otherwise it would go unnoticed until a post has that model's input."""
    if rule.input == "comments" and model.task.post_input != "content":
        raise HarnessError(f"`rules.{name}.input` is comments, which {model.card.name} cannot score.")
    if rule.labels is not None and rule.output not in (BOX_OUTPUT, HASHTAG_OUTPUT):
        raise HarnessError(f"`rules.{name}.labels` applies only to `{BOX_OUTPUT}` and `{HASHTAG_OUTPUT}`.")
    outputs = _list_outputs(model)
    if rule.output not in outputs and set(outputs).isdisjoint(rule.output.split(".")):
        raise HarnessError(
            f"`rules.{name}.score` reads `{rule.output}`, and {model.card.name} has only "
            f"{', '.join(outputs)}."
        )


def _list_outputs(model: Model) -> list[str]:
    """A card without outputs of its own merges those of its parts."""
    spec = model.card.spec
    if model.task.post_input == "hashtags":
        return [HASHTAG_OUTPUT]
    return spec.outputs or [output for role in spec.parts for output in _list_outputs(model.get_part(role))]
