"""Error responses, in the format that the clients of each API parse."""

import re
from collections.abc import Mapping
from typing import Any, NotRequired, TypedDict

from pydantic import BaseModel, ValidationError
from starlette.responses import Response

from harness.server.serialization import create_json_response
from harness.types import JsonObject

OPENAI_PREFIX = "/v1/"
GOOGLE_PREFIXES = ("/v1alpha1/", "/$discovery/")
GOOGLE_ERROR_TYPE = "type.googleapis.com/google.commentanalyzer.v1alpha1.Error"
GOOGLE_STATUSES = {
    401: "UNAUTHENTICATED",
    404: "NOT_FOUND",
    408: "DEADLINE_EXCEEDED",
    429: "RESOURCE_EXHAUSTED",
    500: "INTERNAL",
    503: "UNAVAILABLE",
}
OPENAI_ERROR_TYPES = {429: "rate_limit_error", 500: "server_error", 503: "server_error"}
OPENAI_ERROR_CODES = {401: "invalid_api_key", 429: "rate_limit_exceeded"}
RETRYABLE_STATUSES = (429, 503)
MAX_LOCATION_CHARACTERS = 200
# Strict parsers reject an unpaired surrogate, which a client leaves when it truncates text inside an emoji.
JSON_ESCAPE = re.compile(rb"\\(?:ud[89ab]..\\ud[c-f]..|(ud[89a-f]..)|\\)", re.IGNORECASE)


class Error(TypedDict):
    """The error body of the native routes."""

    error: str


class OpenAiErrorDetail(TypedDict):
    """The cause of an `OpenAiError`."""

    message: str
    type: str
    param: str | None
    code: str | None


class OpenAiError(TypedDict):
    """The error body of `/v1/moderations`."""

    error: OpenAiErrorDetail


class GoogleErrorDetail(TypedDict):
    """The cause of a `GoogleError`."""

    code: int
    message: str
    status: str
    details: NotRequired[list[dict[str, Any]]]


class GoogleError(TypedDict):
    """The error body of `comments:analyze`."""

    error: GoogleErrorDetail


class ApiError(Exception):
    """A request that is refused.

    Attributes:
        code: OpenAI's `code`, or Perspective's `errorType`.
        param: The request field at fault.
        details: Further keys for the entry in Perspective's `details`.
    """

    def __init__(
        self,
        status_code: int,
        message: str,
        *,
        code: str | None = None,
        param: str | None = None,
        details: JsonObject | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(message)
        self.status_code = status_code
        self.code = code
        self.param = param
        self.details = details or {}
        self.headers = headers or {}

    def create_response(self, path: str) -> Response:
        """Return the response in the format of the API that `path` belongs to."""
        body: Error | OpenAiError | GoogleError = Error(error=str(self))
        if path.startswith(OPENAI_PREFIX):
            body = self._create_openai_body()
        elif path.startswith(GOOGLE_PREFIXES):
            body = self._create_google_body()
        response = create_json_response(body, self.status_code)
        if self.status_code in RETRYABLE_STATUSES:
            response.headers["Retry-After"] = "1"
        response.headers.update(self.headers)
        return response

    def _create_openai_body(self) -> OpenAiError:
        return {
            "error": {
                "message": str(self),
                "type": OPENAI_ERROR_TYPES.get(self.status_code, "invalid_request_error"),
                "param": self.param,
                "code": self.code or OPENAI_ERROR_CODES.get(self.status_code),
            }
        }

    def _create_google_body(self) -> GoogleError:
        status = GOOGLE_STATUSES.get(self.status_code, "INVALID_ARGUMENT")
        error: GoogleErrorDetail = {"code": self.status_code, "message": str(self), "status": status}
        if status == "INVALID_ARGUMENT":
            error_type = self.code or "INVALID_REQUEST"
            error["details"] = [{"@type": GOOGLE_ERROR_TYPE, "errorType": error_type, **self.details}]
        return {"error": error}


def parse_request[RequestT: BaseModel](request_class: type[RequestT], body: bytes) -> RequestT:
    """Validate a JSON body. An unpaired surrogate becomes U+FFFD, which has the same UTF-16 length.

    Raises:
        ApiError: 400, which names the invalid field.
    """
    body = JSON_ESCAPE.sub(lambda match: rb"\ufffd" if match[1] else match[0], body)
    try:
        return request_class.model_validate_json(body)
    except ValidationError as error:
        # Of the errors of a union's members, the deepest is that of the member that the client meant.
        detail = max(error.errors(include_input=False), key=lambda detail: len(detail["loc"]))
        keys = [str(key) for key in detail["loc"] if "[" not in str(key) and key != "str"]
        param = ".".join(keys)[:MAX_LOCATION_CHARACTERS] or None
        message = f"`{param}` is invalid: {detail['msg']}." if param else f"{detail['msg']}."
        raise ApiError(400, message, param=param) from None
