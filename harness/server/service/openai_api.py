"""`POST /v1/moderations`, with the request and the response of OpenAI's moderation API."""

from collections.abc import Sequence
from typing import Annotated, Literal, TypedDict, get_args
from uuid import uuid4

from pydantic import BaseModel, Field

from harness import __version__
from harness.inputs import limits
from harness.inputs.rows import Row
from harness.moderation.policy import OpenAiCategory
from harness.moderation.schema import ModerationResult
from harness.server.payload import decode_data_url
from harness.server.request_queue import CancellationCheck
from harness.server.service.categories import CategoryScorer
from harness.server.service.errors import ApiError, parse_request
from harness.server.service.state import Service
from harness.types import InputType

CATEGORIES: tuple[str, ...] = get_args(OpenAiCategory.__value__)
DEFAULT_OUTPUTS = {
    "hate": "hate",
    "harassment": "targeted_insult",
    "harassment/threatening": "threat",
    # No built-in model has these outputs. A user's category model can.
    "illicit": "illicit",
    "self-harm": "self_harm",
    "sexual": "sexual",
    "violence": "violence",
}
MODEL_NAME = f"modharness-{__version__}"


class TextPart(BaseModel):
    """A text of a multimodal input."""

    type: Literal["text"]
    text: str


class ImageUrl(BaseModel):
    """A base64 data URL. A link is refused."""

    url: str


class ImagePart(BaseModel):
    """An image of a multimodal input."""

    type: Literal["image_url"]
    image_url: ImageUrl


type InputList[ItemT] = Annotated[
    list[ItemT], Field(min_length=1, max_length=limits.MAX_BATCH_ROWS, fail_fast=True)
]
type Part = Annotated[TextPart | ImagePart, Field(discriminator="type")]


class OpenAiRequest(BaseModel):
    """Each string is scored separately. A list of parts is one post, and has one result."""

    input: str | InputList[Part] | InputList[str]
    model: str | None = Field(None, pattern=r"^(omni-moderation|text-moderation|modharness)")


class OpenAiResult(TypedDict):
    """Each map has all 13 categories. One that was not scored is null, and has no input types."""

    flagged: bool
    """Whether a category is true, or `unsure` is."""
    categories: dict[str, bool | None]
    category_scores: dict[str, float | None]
    category_applied_input_types: dict[str, list[InputType]]
    unsure: bool
    """Not in OpenAI's API: part of the input could not be judged, and the policy sends it to review."""


class OpenAiResponse(TypedDict):
    """The results, in the order of the inputs."""

    id: str
    model: str
    results: list[OpenAiResult]


class OpenAiApi:
    """Answers moderation requests with the rules that the policy maps to OpenAI's categories."""

    def __init__(self, service: Service) -> None:
        overrides = {str(category): name for category, name in service.moderator.policy.openai.items()}
        self._queue = service.queue
        self._scorer = CategoryScorer(service, DEFAULT_OUTPUTS, overrides)

    def create_moderation(self, body: bytes, is_cancelled: CancellationCheck) -> OpenAiResponse:
        """Score the inputs of a request.

        Raises:
            ApiError: The request is invalid, or the policy scores none of the categories.
        """
        if not self._scorer.rule_names:
            raise ApiError(400, "The server's policy has no rule for any of this API's categories.")
        with self._queue.schedule_parsing(body, is_cancelled):
            rows = _create_rows(parse_request(OpenAiRequest, body).input)
        scored_results = iter(self._scorer.score_rows(list(filter(_list_row_inputs, rows)), is_cancelled))
        results = [
            self._convert_result(next(scored_results), row)
            if _list_row_inputs(row)
            else self._create_blank_result()
            for row in rows
        ]
        return {"id": f"modr-{uuid4().hex}", "model": MODEL_NAME, "results": results}

    def _convert_result(self, result: ModerationResult, row: Row) -> OpenAiResult:
        converted = _create_unscored_result()
        flagged_rules = {fired["rule"] for fired in result["rules"] if fired["action"] != "log"}
        moderator = self._scorer.moderator
        for category, rule_name in self._scorer.rule_names.items():
            if result["scores"][rule_name] is not None:
                model_inputs = moderator.models[moderator.rules[rule_name].model_alias].list_input_types()
                converted["categories"][category] = rule_name in flagged_rules
                converted["category_scores"][category] = result["scores"][rule_name]
                converted["category_applied_input_types"][category] = [
                    input_type for input_type in _list_row_inputs(row) if input_type in model_inputs
                ]
        converted["unsure"] = bool(result["unsure"])
        converted["flagged"] = bool(flagged_rules) or converted["unsure"]
        return converted

    def _create_blank_result(self) -> OpenAiResult:
        """An empty string is valid in OpenAI's API, and belongs to none of the scored categories."""
        result = _create_unscored_result()
        for category in self._scorer.rule_names:
            result["categories"][category] = False
            result["category_scores"][category] = 0.0
            result["category_applied_input_types"][category] = ["text"]
        return result


def _create_unscored_result() -> OpenAiResult:
    return {
        "flagged": False,
        "categories": dict.fromkeys(CATEGORIES),
        "category_scores": dict.fromkeys(CATEGORIES),
        "category_applied_input_types": {category: [] for category in CATEGORIES},
        "unsure": False,
    }


def _create_rows(value: str | Sequence[str | TextPart | ImagePart]) -> list[Row]:
    """Return the rows, each with the name of its request field as its id."""
    if isinstance(value, str):
        return [Row("input", {"text": value})]
    if isinstance(value[0], str):
        return [Row(f"input.{index}", {"text": text}) for index, text in enumerate(value)]
    text = "\n".join(part.text for part in value if isinstance(part, TextPart))
    images = [_decode_image(part, index) for index, part in enumerate(value) if isinstance(part, ImagePart)]
    return [Row("input", {"text": text, "image": images[0] if images else None, "more_images": images[1:]})]


def _decode_image(part: ImagePart, index: int) -> bytes:
    if image := decode_data_url(part.image_url.url):
        return image
    param = f"input.{index}.image_url.url"
    raise ApiError(
        400,
        f"`{param}` must be a base64 data URL, such as data:image/jpeg;base64,... Links are not fetched.",
        code="invalid_image_url",
        param=param,
    )


def _list_row_inputs(row: Row) -> list[InputType]:
    input_types: list[InputType] = ["text"] if row.fields["text"].strip() else []
    return [*input_types, "image"] if row.has_image else input_types
