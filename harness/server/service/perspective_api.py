"""`POST /v1alpha1/comments:analyze`, with the request and the response of the Perspective API."""

import math
import re
from collections.abc import Sequence
from itertools import batched
from typing import Any, Literal, NamedTuple, NotRequired, TypedDict

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from harness.inputs.rows import Row
from harness.moderation.schema import ModerationResult
from harness.server.request_queue import CancellationCheck
from harness.server.service.categories import CategoryScorer
from harness.server.service.errors import ApiError, parse_request
from harness.server.service.state import Service
from harness.tasks.tweets.language.detection import LANGUAGES, UNSUPPORTED
from harness.types import JsonObject

DEFAULT_OUTPUTS = {
    "TOXICITY": "derogatory",
    "IDENTITY_ATTACK": "hate",
    "INSULT": "targeted_insult",
    "PROFANITY": "profane",
    "THREAT": "threat",
    # No built-in model has these outputs. A user's category model can.
    "SEVERE_TOXICITY": "severe_toxicity",
    "SEXUALLY_EXPLICIT": "sexual",
    "FLIRTATION": "flirtation",
    "SPAM": "spam",
}
EXPERIMENTAL_SUFFIX = "_EXPERIMENTAL"
UNDETERMINED_LANGUAGE = "und"
MAX_COMMENT_BYTES = 20 * 1024
MAX_SPANS = 200
MAX_QUOTED_CHARACTERS = 100
# A sentence, with the whitespace that follows it. In `re`, unlike `regex`, \s agrees with `str.strip`.
SENTENCE = re.compile(r"\s*+.+?(?:(?<=[.!?।॥])\s+|\n\s*|\Z)", re.DOTALL)


class _Message(BaseModel):
    """As in the JSON form of Protocol Buffers, a key is camelCase or snake_case, and null is its default."""

    model_config = ConfigDict(alias_generator=to_camel, validate_by_name=True)


class TextEntry(_Message):
    """The comment to score."""

    text: str | None = None
    type: Literal["TEXT_TYPE_UNSPECIFIED", "PLAIN_TEXT"] | None = None


class AttributeParameters(_Message):
    """A score below `scoreThreshold` is omitted."""

    score_type: Literal["SCORE_TYPE_UNSPECIFIED", "PROBABILITY"] | None = None
    score_threshold: float | None = None


class AnalyzeCommentRequest(_Message):
    """`context`, `doNotStore`, `sessionId` and `communityId` are accepted and ignored."""

    comment: TextEntry | None = None
    requested_attributes: dict[str, AttributeParameters | None] | None = None
    languages: list[str] | None = Field(None, fail_fast=True)
    span_annotations: bool | None = None
    drop_unsupported_attributes: bool | None = None
    client_token: str | None = None


class Score(TypedDict):
    """A probability."""

    value: float
    type: Literal["PROBABILITY"]


class SpanScore(TypedDict):
    """The score of the UTF-16 code units from `begin` up to, and excluding, `end`."""

    begin: int
    end: int
    score: Score


class AttributeScores(TypedDict):
    """The score of the comment, and that of each span."""

    spanScores: list[SpanScore]
    summaryScore: Score


class AnalyzeCommentResponse(TypedDict):
    """The scores of the requested attributes."""

    attributeScores: dict[str, AttributeScores]
    languages: list[str]
    detectedLanguages: list[str]
    clientToken: NotRequired[str]


class _Span(NamedTuple):
    text: str
    begin: int
    end: int


class PerspectiveApi:
    """Answers requests with the rules that the policy maps to Perspective's attributes."""

    def __init__(self, service: Service) -> None:
        self._queue = service.queue
        self._scorer = CategoryScorer(service, DEFAULT_OUTPUTS, service.moderator.policy.perspective)

    def analyze_comment(self, body: bytes, is_cancelled: CancellationCheck) -> AnalyzeCommentResponse:
        """Score one comment.

        Raises:
            ApiError: The request is invalid, or an attribute or the language is unsupported.
        """
        with self._queue.schedule_parsing(body, is_cancelled):
            request = parse_request(AnalyzeCommentRequest, body)
        text = _get_comment_text(request)
        rule_names = self._select_rules(request)
        spans = _split_sentences(text) if request.span_annotations else _measure_spans([text])
        span_texts = [span.text for span in spans] if len(spans) > 1 else []
        rows = [Row("comment.text", {"text": row_text}) for row_text in (text, *span_texts)]
        summary, *span_results = self._scorer.score_rows(rows, is_cancelled)

        language = summary["language"]
        detected_languages = [UNDETERMINED_LANGUAGE if language in (None, UNSUPPORTED) else str(language)]
        response: AnalyzeCommentResponse = {
            "attributeScores": {},
            "languages": request.languages or detected_languages,
            "detectedLanguages": detected_languages,
        }
        if request.client_token:
            response["clientToken"] = request.client_token
        unsupported_languages = [tag for tag in request.languages or () if not _is_language_supported(tag)]
        for attribute, rule_name in rule_names.items():
            score = summary["scores"][rule_name]
            if score is None or unsupported_languages:
                if request.drop_unsupported_attributes:
                    continue
                if not unsupported_languages and language != UNSUPPORTED:
                    raise ApiError(400, f"The model for {attribute} gives no score for this text.")
                raise _create_language_error(attribute, unsupported_languages, detected_languages)
            parameters = (request.requested_attributes or {})[attribute] or AttributeParameters()
            threshold = parameters.score_threshold or 0.0
            if score >= threshold:
                response["attributeScores"][attribute] = {
                    "spanScores": _list_span_scores(spans, span_results or [summary], rule_name, threshold),
                    "summaryScore": {"value": score, "type": "PROBABILITY"},
                }
        return response

    def _select_rules(self, request: AnalyzeCommentRequest) -> dict[str, str]:
        """Return the rule of each requested attribute."""
        if not request.requested_attributes:
            raise ApiError(400, "Missing requested_attributes", code="NO_REQUESTED_ATTRIBUTES")
        available_rules = self._scorer.rule_names
        rule_names = {}
        for attribute in request.requested_attributes:
            base_attribute = attribute.removesuffix(EXPERIMENTAL_SUFFIX)
            if rule_name := available_rules.get(attribute) or available_rules.get(base_attribute):
                rule_names[attribute] = rule_name
            elif not (request.drop_unsupported_attributes and base_attribute in DEFAULT_OUTPUTS):
                raise ApiError(
                    400,
                    f"Unknown requested attribute: {attribute[:MAX_QUOTED_CHARACTERS]}. "
                    f"This server scores {', '.join(available_rules) or 'none'}.",
                )
        return rule_names


def create_discovery_document(root_url: str) -> JsonObject:
    """Return the document from which Google's client libraries build `comments().analyze`."""
    schemas: dict[str, Any] = {
        name: {"id": name, "type": "object", "additionalProperties": {"type": "any"}}
        for name in ("AnalyzeCommentRequest", "AnalyzeCommentResponse")
    }
    analyze_method = {
        "id": "commentanalyzer.comments.analyze",
        "description": "Score a comment for the requested attributes. /openapi.json has the fields.",
        "path": "v1alpha1/comments:analyze",
        "httpMethod": "POST",
        "parameters": {},
        "parameterOrder": [],
        "request": {"$ref": "AnalyzeCommentRequest"},
        "response": {"$ref": "AnalyzeCommentResponse"},
    }
    parameter_types = {"key": "string", "alt": "string", "quotaUser": "string", "prettyPrint": "boolean"}
    return {
        "kind": "discovery#restDescription",
        "discoveryVersion": "v1",
        "id": "commentanalyzer:v1alpha1",
        "name": "commentanalyzer",
        "version": "v1alpha1",
        "title": "ModHarness, with the interface of the Perspective API",
        "protocol": "rest",
        "rootUrl": root_url,
        "baseUrl": root_url,
        "servicePath": "",
        "parameters": {
            name: {"type": type_name, "location": "query"} for name, type_name in parameter_types.items()
        },
        "schemas": schemas,
        "resources": {"comments": {"methods": {"analyze": analyze_method}}},
    }


def _get_comment_text(request: AnalyzeCommentRequest) -> str:
    text = (request.comment and request.comment.text) or ""
    if not text.strip():
        raise ApiError(400, "Comment must be non-empty.", code="COMMENT_EMPTY")
    if len(text.encode()) > MAX_COMMENT_BYTES:
        message = f"Comment text too long. The limit is {MAX_COMMENT_BYTES:,} bytes."
        raise ApiError(400, message, code="COMMENT_TOO_LONG")
    return text


def _is_language_supported(tag: str) -> bool:
    return tag.partition("-")[0].lower() in LANGUAGES


def _create_language_error(attribute: str, requested: list[str], detected: list[str]) -> ApiError:
    languages = ", ".join(requested or detected)[:MAX_QUOTED_CHARACTERS]
    detail = {"requestedLanguages": requested} if requested else {"detectedLanguages": detected}
    return ApiError(
        400,
        f"Attribute {attribute} does not support request languages: {languages}",
        code="LANGUAGE_NOT_SUPPORTED_BY_ATTRIBUTE",
        details={"languageNotSupportedByAttributeError": {**detail, "attribute": attribute}},
    )


def _split_sentences(text: str) -> list[_Span]:
    """Return spans that partition `text`. Past `MAX_SPANS` sentences, a span has several."""
    sentences = SENTENCE.findall(text)
    groups = batched(sentences, math.ceil(len(sentences) / MAX_SPANS), strict=False)
    return _measure_spans(["".join(group) for group in groups])


def _measure_spans(texts: Sequence[str]) -> list[_Span]:
    spans: list[_Span] = []
    for text in texts:
        begin = spans[-1].end if spans else 0
        spans.append(_Span(text, begin, begin + len(text.encode("utf-16-le")) // 2))
    return spans


def _list_span_scores(
    spans: Sequence[_Span], results: Sequence[ModerationResult], rule_name: str, threshold: float
) -> list[SpanScore]:
    """A span in an unsupported language has no score, and is omitted."""
    return [
        {"begin": span.begin, "end": span.end, "score": {"value": score, "type": "PROBABILITY"}}
        for span, result in zip(spans, results, strict=True)
        if (score := result["scores"][rule_name]) is not None and score >= threshold
    ]
