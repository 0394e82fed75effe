"""The ASGI application of the service, and its routes."""

import logging
import re
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, cast

from starlette.applications import Starlette
from starlette.datastructures import FormData
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from harness.catalog.models import Model
from harness.errors import HarnessError, InputError
from harness.inputs import limits
from harness.inputs.rows import Row
from harness.moderation.schema import ModerationResult, create_unreadable_result
from harness.server.allowlist import get_route_path
from harness.server.payload import parse_rows, reject_options
from harness.server.request_queue import CancellationCheck, read_body
from harness.server.serialization import create_json_response
from harness.server.service.errors import ApiError
from harness.server.service.metrics import Metrics
from harness.server.service.middleware import GatewayMiddleware, ServiceBodyLimitMiddleware
from harness.server.service.openai_api import OpenAiApi
from harness.server.service.openapi import PREDICTION_TYPES, create_openapi_schema
from harness.server.service.perspective_api import PerspectiveApi, create_discovery_document
from harness.server.service.state import Service
from harness.tasks.base import Task
from harness.types import JsonObject
from harness.utils.preemption import JobCancelledError

logger = logging.getLogger(__name__)

# Some JSON encoders write "/" as "\/" and "+" as "\u002B". MIME's base64 has line breaks.
DATA_URL = re.compile(rb'"data:[^",]{0,100};base64,[\w+/=]*+(?:\\(?:[/nr]|u00)[\w+/=]*+)*+')
UNAVAILABLE_MESSAGES = {"loading": "The models are loading.", "stuck": "A model has stopped responding."}

type Handler = Callable[[Any, CancellationCheck], object]
"""Maps the body of a request to the content of its JSON response, on a worker thread."""


def create_app(service: Service) -> Starlette:
    """Return the application. Its scoring routes return 503 until `service.load_models` has finished."""
    metrics = Metrics(service)
    default_models = _find_default_models(service)
    schema = create_openapi_schema(default_models.keys(), service.access.requires_key)

    async def get_health(request: Request) -> Response:
        """/health asks whether the process needs a restart, and /ready whether it can take requests."""
        status = service.status
        is_healthy = status == "ready" or (status == "loading" and get_route_path(request.scope) == "/health")
        return create_json_response({"status": status}, 200 if is_healthy else 503)

    async def get_metrics(_request: Request) -> Response:
        return metrics.create_response()

    async def get_schema(_request: Request) -> Response:
        return create_json_response(schema)

    async def get_discovery_document(request: Request) -> Response:
        return create_json_response(create_discovery_document(str(request.base_url)))

    def create_route(path: str, handler: Handler, read: Callable[[Request], Awaitable[Any]]) -> Route:
        return Route(path, partial(_handle_scoring_request, service, handler, read), methods=["POST"])

    routes = [
        create_route("/moderate", partial(_moderate_posts, service, metrics), _read_rows_body),
        create_route("/v1/moderations", OpenAiApi(service).create_moderation, Request.body),
        create_route("/v1alpha1/comments:analyze", PerspectiveApi(service).analyze_comment, Request.body),
        *(
            create_route(f"/predict/{task_name}", partial(_predict_rows, service, model), _read_rows_body)
            for task_name, model in default_models.items()
        ),
        Route("/$discovery/rest", get_discovery_document),
        Route("/health", get_health),
        Route("/ready", get_health),
        Route("/metrics", get_metrics),
        Route("/openapi.json", get_schema),
    ]
    middleware = [
        Middleware(GatewayMiddleware, service.access, metrics, {route.path for route in routes}),
        Middleware(ServiceBodyLimitMiddleware),
    ]
    return Starlette(routes=routes, middleware=middleware, exception_handlers={HTTPException: _handle_error})


def _find_default_models(service: Service) -> dict[str, Model]:
    """Return the policy's models that `/predict/TASK` can serve: it always means the task's default."""
    return {
        model.card.spec.task: model
        for model in service.moderator.models.values()
        if model.card.spec.task in PREDICTION_TYPES
        and model.gallery is None
        and model.card.directory == model.catalog.get_model_card(model.card.spec.task).directory
    }


async def _handle_scoring_request(
    service: Service, handler: Handler, read: Callable[[Request], Awaitable[Any]], request: Request
) -> Response:
    def run_handler(is_cancelled: CancellationCheck) -> Response:
        if isinstance(body, bytes):
            _enforce_json_size(body)
        return create_json_response(handler(body, is_cancelled))

    try:
        # The body is read first, so that a slow client holds no queue slot.
        body = await read(request)
        if (status := service.status) != "ready":
            raise ApiError(503, UNAVAILABLE_MESSAGES[status])
        return await service.queue.run(request, run_handler)
    except (Exception, JobCancelledError) as error:
        return await _handle_error(request, error)
    finally:
        await request.close()  # This deletes the uploads.


async def _handle_error(request: Request, error: BaseException) -> Response:
    match error:
        case ApiError():
            api_error = error
        case HTTPException():
            api_error = ApiError(error.status_code, error.detail, headers=error.headers)
        case ClientDisconnect() | JobCancelledError():
            api_error = ApiError(503, "The request was cancelled.")
        case HarnessError():
            api_error = ApiError(400 if isinstance(error, InputError) else 503, str(error))
        case _:
            logger.error("A request raised an unexpected error.", exc_info=error)
            api_error = ApiError(500, f"Internal error ({type(error).__name__}). The log has the traceback.")
    return api_error.create_response(get_route_path(request.scope))


def _enforce_json_size(body: bytes) -> None:
    """Only data URLs may exceed the usual limit, because parsed JSON can take 20 times its size."""
    if len(body) > limits.MAX_REQUEST_BYTES and len(DATA_URL.sub(b"", body)) > limits.MAX_REQUEST_BYTES:
        raise ApiError(413, f"Without its data URLs, the request is over {limits.MAX_REQUEST_BYTES:,} bytes.")


async def _read_rows_body(request: Request) -> bytes | FormData:
    reject_options(request.query_params.keys() - {"key"})
    return await read_body(request)


def _parse_body(
    service: Service, task: Task[Any], body: bytes | FormData, is_cancelled: CancellationCheck
) -> list[Row]:
    with service.queue.schedule_parsing(body, is_cancelled):
        return parse_rows(task, body)


def _predict_rows(
    service: Service, model: Model, body: bytes | FormData, is_cancelled: CancellationCheck
) -> list[JsonObject]:
    return service.batcher.predict(model, _parse_body(service, model.task, body, is_cancelled), is_cancelled)


def _moderate_posts(
    service: Service, metrics: Metrics, body: bytes | FormData, is_cancelled: CancellationCheck
) -> list[ModerationResult]:
    """A post on which a model fails goes to review, as an unreadable one does."""
    moderator = service.moderator
    rows = _parse_body(service, moderator.task, body, is_cancelled)
    if any("policy" in row.fields for row in rows):
        raise InputError("A request cannot set `policy`. The server applies the one that it started with.")
    results = [
        create_unreadable_result(result["id"], result["error"], list(moderator.rules))
        if "error" in result
        else cast(ModerationResult, result)
        for result in service.batcher.predict(moderator, rows, is_cancelled)
    ]
    metrics.record_results(results)
    return results
