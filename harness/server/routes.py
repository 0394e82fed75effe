"""`POST /predict/TASK`: rows in and results out, in one round trip."""

from collections.abc import Callable
from functools import partial

from starlette.datastructures import FormData
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from harness.catalog.models import Model
from harness.errors import HarnessError, InputError
from harness.inputs import limits
from harness.runtime.session import is_any_model_provisional
from harness.server.batching import Batcher
from harness.server.payload import parse_rows, reject_options
from harness.server.request_queue import RequestQueue, read_body
from harness.server.scheduler import Scheduler
from harness.server.serialization import create_error_response, create_json_response
from harness.tasks.registry import PRETRAINED_TASKS
from harness.utils.preemption import JobCancelledError

PROVISIONAL_HEADER = "ModHarness-Provisional"


class PredictEndpoint:
    """Handles `POST /predict/TASK`, with at most `limits.MAX_QUEUE_LENGTH` requests in progress.

    Args:
        load_model: Returns the default model of a task, by the task's name.
        scheduler: Schedules the parsing of large bodies.
        batcher: Runs the predictions.
    """

    def __init__(self, load_model: Callable[[str], Model], scheduler: Scheduler, batcher: Batcher) -> None:
        self._load_model = load_model
        self._batcher = batcher
        self._queue = RequestQueue(scheduler, limits.MAX_QUEUE_LENGTH)

    def create_route(self) -> Route:
        """Return the Starlette route to add to an app."""
        return Route("/predict/{task}", self._handle_request, methods=["POST"])

    async def _handle_request(self, request: Request) -> Response:
        if request.path_params["task"] not in PRETRAINED_TASKS:
            return create_error_response(f"The tasks are {', '.join(PRETRAINED_TASKS)}.", 404)
        try:
            reject_options(request.query_params)
            # The body is read first, so that a slow client holds no queue slot.
            predict = partial(self._predict, request.path_params["task"], await read_body(request))
            return await self._queue.run(request, predict)
        except HTTPException as error:
            return create_error_response(error.detail, error.status_code)
        except ClientDisconnect, JobCancelledError:
            return create_error_response("The request was cancelled.", 503)
        except HarnessError as error:
            return create_error_response(str(error), 400 if isinstance(error, InputError) else 503)
        finally:
            await request.close()  # This deletes the uploads.

    def _predict(self, task_name: str, body: bytes | FormData, is_cancelled: Callable[[], bool]) -> Response:
        model = self._load_model(task_name)
        with self._queue.schedule_parsing(body, is_cancelled):
            rows = parse_rows(model.task, body)
        was_provisional = is_any_model_provisional()
        response = create_json_response(self._batcher.predict(model, rows, is_cancelled))
        if was_provisional or is_any_model_provisional():
            response.headers[PROVISIONAL_HEADER] = "float32"
        return response
