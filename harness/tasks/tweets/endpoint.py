"""Classify posts through an OpenAI-compatible chat or moderation endpoint."""

import base64
import io
import math
import re
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, Literal
from urllib.parse import urlsplit

from harness.errors import HarnessError
from harness.inputs.images import ImageInput
from harness.inputs.records import Post
from harness.runtime.endpoint_client import REFUSAL_KEY, TOO_LONG_KEY, EndpointClient
from harness.tasks.base import Method, MethodConfig, MethodContext, Prediction
from harness.tasks.protocols import RemoteStatistics
from harness.tasks.tweets import outputs
from harness.tasks.tweets.schema import TweetLabels
from harness.types import JsonObject

type Failure = Literal["refused", "unparsable", "truncated", "too long"]
type Answer = float | dict[str, float] | Failure

CHAT_PATH = "/chat/completions"
MODERATION_PATH = "/moderations"
MAX_IMAGE_SIZE = 1024
# `request` cannot set these: the card would name another model, or the response would not be one object.
RESERVED_REQUEST_FIELDS = frozenset({"model", "messages", "input", "stream"})
# A post could otherwise end its own delimiter, and write the text that follows it.
DELIMITER_PATTERN = re.compile(r"<(?=\s*/?\s*post\s*>)", re.IGNORECASE)
# The second pair is what guard models, such as Llama Guard, reply whatever the question.
BINARY_ANSWERS = {"yes": "yes", "no": "no", "unsafe": "yes", "safe": "no"}
REASONING_PATTERN = re.compile(r"\A.*</think>", re.DOTALL)
# Matches the first word, after any markup, JSON key or "Answer:".
ANSWER_PATTERN = re.compile(r"\W*(?:(?:the\s+)?(?:answer|label|sentiment)(?:\s+is)?\W+)?(\w+)(?!\w|/| or )")
REFUSAL_PATTERN = re.compile(
    r"\W*(?:i['’]?m sorry|i am sorry|sorry|i apologi|i(?: am|['’]m)? (?:can|won|unable))"
)
# The categories of OpenAI's moderation API whose maximum is each output.
MODERATION_CATEGORIES = {
    "derogatory": ("hate", "hate/threatening", "harassment", "harassment/threatening"),
    "hate": ("hate", "hate/threatening"),
    "targeted_insult": ("harassment",),
    "threat": ("hate/threatening", "harassment/threatening"),
}


class EndpointConfig(MethodConfig):
    """The settings of `endpoint`."""

    url: str
    """The API's base URL, for chat, or a URL whose path ends in /moderations."""
    model: str
    policy: str = ""
    """The system message."""
    questions: dict[str, str] = {}
    """The question for each output. Chat needs one for each."""
    request: JsonObject = {}
    """Additional fields of each request, such as `temperature`."""


def validate_request_fields(request: Mapping[str, object]) -> None:
    """Raise `HarnessError` if `request` has one of `RESERVED_REQUEST_FIELDS`."""
    if names := sorted(RESERVED_REQUEST_FIELDS & request.keys()):
        raise HarnessError(f"The request field `{names[0]}` cannot be set.")


def is_moderation_url(url: str) -> bool:
    """Return whether `url` is a moderation API, as opposed to a chat API."""
    return urlsplit(url).path.rstrip("/").endswith(MODERATION_PATH)


class EndpointClassifier(Method[Post, Prediction, TweetLabels]):
    """Sends one request per post and output. Each `Failure` is predicted as None, an abstention."""

    def __init__(self, context: MethodContext) -> None:
        super().__init__(context)
        self.config = EndpointConfig(**context.settings)
        self.is_moderation = is_moderation_url(self.config.url)
        outputs.validate_output_names(context.outputs)
        validate_request_fields(self.config.request)
        supported_outputs = MODERATION_CATEGORIES if self.is_moderation else self.config.questions
        for name in context.outputs:
            if name not in supported_outputs:
                raise HarnessError(
                    f"`outputs` has {name}, and the endpoint has no question or category for it."
                )
        parts = urlsplit(self.config.url)
        path = parts.path.rstrip("/")
        if not self.is_moderation:
            path = path.removesuffix(CHAT_PATH) + CHAT_PATH
        self.client = EndpointClient(parts._replace(path=path).geturl())
        self._failure_counts: Counter[str] = Counter()
        self._timed_row_count = 0
        self._timed_seconds = 0.0

    def predict(self, records: Sequence[Post]) -> list[Prediction]:
        columns = [self.predict_output(records, name) for name in self.context.outputs]
        return [
            {name: value for prediction in row for name, value in prediction.items()}
            for row in zip(*columns, strict=True)
        ]

    def predict_output(self, records: Sequence[Post], output: str) -> list[Prediction]:
        """Return predictions that have only `output`."""
        payloads = [self._build_payload(record, output) for record in records]
        cache_hit_count = self.client.cache_hit_count
        start_time = time.perf_counter()
        responses = self.client.post_all(payloads)
        if self.client.cache_hit_count == cache_hit_count:
            self._timed_row_count += len(records)
            self._timed_seconds += time.perf_counter() - start_time
        answers = [self._parse_response(response, output) for response in responses]
        self._failure_counts.update(answer for answer in answers if isinstance(answer, str))
        return [{output: None if isinstance(answer, str) else answer} for answer in answers]

    def pop_statistics(self) -> RemoteStatistics:
        """Return the statistics since the previous call, and reset them."""
        rows_per_second = (
            round(self._timed_row_count / self._timed_seconds, 1) if self._timed_row_count else None
        )
        statistics = RemoteStatistics(dict(self._failure_counts), rows_per_second)
        self._failure_counts.clear()
        self._timed_row_count = 0
        self._timed_seconds = 0.0
        return statistics

    def _build_payload(self, record: Post, output: str) -> JsonObject:
        text = record.text
        if not self.is_moderation:
            answers = " or ".join(dict.fromkeys(_get_allowed_answers(output).values()))
            text = DELIMITER_PATTERN.sub("&lt;", text)
            text = f"<post>\n{text}\n</post>\n\n{self.config.questions[output]} Answer {answers}."
        image_parts = [
            {"type": "image_url", "image_url": {"url": _encode_image(image)}} for image in record.images
        ]
        content = [{"type": "text", "text": text}, *image_parts] if image_parts else text
        payload = {"model": self.config.model, **self.config.request}
        if self.is_moderation:
            return payload | {"input": content}
        system_messages = [{"role": "system", "content": self.config.policy}] if self.config.policy else []
        return payload | {"messages": [*system_messages, {"role": "user", "content": content}]}

    def _parse_response(self, response: JsonObject, output: str) -> Answer:
        if response.get(REFUSAL_KEY):
            return "refused"
        if response.get(TOO_LONG_KEY):
            return "too long"
        try:
            if self.is_moderation:
                return parse_moderation_result(response["results"][0], output)
            return parse_chat_choice(response["choices"][0], output)
        except LookupError, TypeError, ValueError, AttributeError, OverflowError:
            return "unparsable"


def parse_moderation_result(result: Mapping[str, Any], output: str) -> Answer:
    """Return the highest score among the categories of `output`."""
    scores = [result["category_scores"].get(category) for category in MODERATION_CATEGORIES[output]]
    score = max((float(score) for score in scores if score is not None), default=math.nan)
    return round(score, outputs.PROBABILITY_DECIMALS) if 0 <= score <= 1 else "unparsable"


def parse_chat_choice(choice: Mapping[str, Any], output: str) -> Answer:
    """Return the probabilities that a chat completion gives, or why it gives none.

    They come from the first token's `top_logprobs` if the server returns those, and are otherwise 0 or 1.
    """
    message = choice["message"]
    if message.get("refusal") or choice.get("finish_reason") == "content_filter":
        return "refused"
    content = REASONING_PATTERN.sub("", _get_message_text(message)).lower()
    allowed_answers = _get_allowed_answers(output)
    match = ANSWER_PATTERN.match(content)
    if not match or match[1] not in allowed_answers:
        if REFUSAL_PATTERN.match(content):
            return "refused"
        return "truncated" if choice.get("finish_reason") == "length" else "unparsable"

    weights = dict.fromkeys(allowed_answers.values(), 0.0)
    tokens = (choice.get("logprobs") or {}).get("content")
    if tokens and tokens[0]["token"].strip().lower() == match[1]:
        for candidate in tokens[0].get("top_logprobs") or ():
            if class_name := allowed_answers.get(candidate["token"].strip().lower()):
                weights[class_name] += math.exp(candidate["logprob"])
    if not any(weights.values()):
        weights[allowed_answers[match[1]]] = 1.0
    total = sum(weights.values())
    probabilities = {
        name: round(weight / total, outputs.PROBABILITY_DECIMALS) for name, weight in weights.items()
    }
    return probabilities["yes"] if outputs.is_binary_output(output) else probabilities


def _get_message_text(message: Mapping[str, Any]) -> str:
    """Some servers return a list of parts, in which reasoning has its own type."""
    content = message.get("content") or ""
    if isinstance(content, list):
        return "".join(part["text"] for part in content if part.get("type") == "text")
    return str(content)


def _get_allowed_answers(output: str) -> dict[str, str]:
    """Return the class of each word that is a valid answer."""
    if outputs.is_binary_output(output):
        return BINARY_ANSWERS
    return {str(name): str(name) for name in outputs.CLASSES[output]}


def _encode_image(image: ImageInput) -> str:
    """Return a JPEG data URL without the image's metadata."""
    pixels = image.decode().copy()
    pixels.thumbnail((MAX_IMAGE_SIZE, MAX_IMAGE_SIZE))
    pixels.info.clear()
    buffer = io.BytesIO()
    pixels.save(buffer, "jpeg")
    return f"data:image/jpeg;base64,{base64.b64encode(buffer.getvalue()).decode()}"
