"""A JSON-over-HTTP client for model endpoints, with concurrency, retries, a disk cache and a call limit."""

import json
import os
import random
import re
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from http import HTTPStatus
from itertools import count
from urllib.parse import urlsplit

import requests

from harness.errors import DownloadError, HarnessError
from harness.types import JsonObject
from harness.utils.atomic import atomic_write
from harness.utils.cache import get_cache_path
from harness.utils.hashing import compute_hash

API_KEY_VARIABLE = "MODHARNESS_ENDPOINT_KEY"
DEFAULT_MAX_CALLS = 1000
DEFAULT_CONCURRENCY = 8
MAX_ATTEMPTS = 5
BACKOFF_SECONDS = 1.0
MAX_RETRY_DELAY_SECONDS = 60.0
CONNECT_TIMEOUT_SECONDS = 10
READ_TIMEOUT_SECONDS = 120
MAX_ERROR_CHARACTERS = 300
RETRIED_STATUS_CODES = {408, 429, 500, 502, 503, 504, 529}
# In a 400 response, these mean that the provider's own filter blocked the post.
CONTENT_FILTER_CODES = ("content_filter", "content_policy_violation", "invalid_prompt")
REFUSAL_KEY = "content_filtered"
# How OpenAI, vLLM and llama.cpp reject a post that does not fit the model's context window.
CONTEXT_LIMIT_PATTERN = re.compile(r"context_length_exceeded|maximum context length|exceed_context_size")
TOO_LONG_KEY = "too_long"
CREDENTIAL_PARAMETER_PATTERN = re.compile(r"(key|token|secret|password)=", re.IGNORECASE)
API_KEY_PATTERN = re.compile(r"[!-~]*")


class CallLimitError(HarnessError):
    """An evaluation needs more calls than its limit allows."""


def validate_endpoint_url(url: str) -> str:
    """Return `url` if it is an HTTP URL without credentials, which a card would store."""
    try:
        parts = urlsplit(url)
        if "@" in parts.netloc or CREDENTIAL_PARAMETER_PATTERN.search(parts.query):
            raise HarnessError(f"The endpoint's URL contains credentials. Set {API_KEY_VARIABLE} instead.")
        is_valid = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:  # The port or the IPv6 address is malformed.
        is_valid = False
    if not is_valid:
        raise HarnessError(f"The endpoint must be a URL such as http://localhost:8000/v1, not '{url}'.")
    return url


class EndpointClient:
    """Posts JSON to one URL. Each response is cached when it arrives, so an interrupted run resumes.

    Attributes:
        max_calls: The limit on `call_count`.
        concurrency: The maximum number of requests in flight.
        call_count: The HTTP requests sent, including retries.
        cache_hit_count: The payloads that were answered from the cache.
    """

    def __init__(self, url: str) -> None:
        self.url = validate_endpoint_url(url)
        self.max_calls = DEFAULT_MAX_CALLS
        self.concurrency = DEFAULT_CONCURRENCY
        self.call_count = 0
        self.cache_hit_count = 0
        self._lock = threading.Lock()
        self._thread_state = threading.local()

    def post_all(self, payloads: Sequence[JsonObject]) -> list[JsonObject]:
        """Return the response to each payload.

        A filtered request has the response `{REFUSAL_KEY: True}`, and one that exceeds the server's size
        limit has `{TOO_LONG_KEY: True}`.

        Raises:
            CallLimitError: `max_calls` was reached.
            DownloadError: A request failed permanently, or in each of `MAX_ATTEMPTS` attempts.
        """
        keys = [compute_hash(self.url, payload) for payload in payloads]
        cancelled = threading.Event()
        with ThreadPoolExecutor(self.concurrency) as executor:
            futures = {
                key: executor.submit(self._get_or_post, key, payload, cancelled)
                for key, payload in dict(zip(keys, payloads, strict=True)).items()
            }
            try:
                return [futures[key].result() for key in keys]
            finally:  # The requests in flight still finish, and are cached.
                cancelled.set()

    def _get_or_post(self, key: str, payload: JsonObject, cancelled: threading.Event) -> JsonObject:
        path = get_cache_path("endpoint-responses", key[:2], f"{key}.json")
        try:
            response = dict(json.loads(path.read_bytes()))
        except OSError, ValueError, TypeError:
            try:
                response = self._post_with_retries(payload, cancelled)
            except _CancelledError:
                return {}  # The request that set `cancelled` raises the error.
            except HarnessError:
                cancelled.set()
                raise
            if TOO_LONG_KEY not in response:  # The server may be restarted with a higher limit.
                with atomic_write(path) as temporary_path:
                    temporary_path.write_text(json.dumps(response))
        else:
            with self._lock:
                self.cache_hit_count += 1
        return response

    def _post_with_retries(self, payload: JsonObject, cancelled: threading.Event) -> JsonObject:
        attempts = count(1)
        while not cancelled.is_set():
            attempt = next(attempts)
            delay = BACKOFF_SECONDS * 2 ** (attempt - 1) * random.uniform(0.5, 1)
            try:
                response = self._post(payload)
            except requests.exceptions.SSLError as error:
                raise DownloadError(f"The TLS connection to {self.url} failed: {error}") from error
            except requests.RequestException as error:
                reason = type(error).__name__
            else:
                if response.status_code not in RETRIED_STATUS_CODES:
                    return self._parse_response(response)
                reason = self._describe_response(response)
                if re.fullmatch(r"\d+(\.\d+)?", retry_after := response.headers.get("Retry-After", "")):
                    delay = float(retry_after)
            if attempt == MAX_ATTEMPTS:
                raise DownloadError(
                    f"{self.url} failed {attempt} times ({reason}). Run the command again to resume."
                )
            cancelled.wait(min(delay, MAX_RETRY_DELAY_SECONDS))
        raise _CancelledError

    def _post(self, payload: JsonObject) -> requests.Response:
        with self._lock:
            if self.call_count >= self.max_calls:
                raise CallLimitError(
                    f"Stopped at the limit of {self.max_calls:,} calls. The responses are cached: run the "
                    "command again to resume, raise --max-calls, or score a sample with --limit."
                )
            self.call_count += 1
        # A session keeps its connection open, and is not thread-safe.
        if not hasattr(self._thread_state, "session"):
            self._thread_state.session = requests.Session()
        session: requests.Session = self._thread_state.session
        return session.post(
            self.url,
            json=payload,
            auth=self._add_authorization,  # Without `auth`, an entry in ~/.netrc would replace the API key.
            timeout=(CONNECT_TIMEOUT_SECONDS, READ_TIMEOUT_SECONDS),
            allow_redirects=False,  # Posts go only to the host that the user named.
        )

    def _add_authorization(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        if api_key := self._get_api_key():
            request.headers["Authorization"] = f"Bearer {api_key}"
        return request

    def _get_api_key(self) -> str:
        """OpenAI's own variable is sent to no other host."""
        is_openai = self.url.startswith("https://api.openai.com/")
        fallback_key = os.environ.get("OPENAI_API_KEY", "") if is_openai else ""
        api_key = (os.environ.get(API_KEY_VARIABLE) or fallback_key).strip()
        if not API_KEY_PATTERN.fullmatch(api_key):
            raise HarnessError("The endpoint's API key must be printable ASCII, without spaces.")
        return api_key

    def _parse_response(self, response: requests.Response) -> JsonObject:
        status_code = response.status_code
        error_text = response.text if status_code == HTTPStatus.BAD_REQUEST else ""
        if any(code in error_text for code in CONTENT_FILTER_CODES):
            return {REFUSAL_KEY: True}
        if status_code == HTTPStatus.REQUEST_ENTITY_TOO_LARGE or CONTEXT_LIMIT_PATTERN.search(error_text):
            return {TOO_LONG_KEY: True}
        try:
            body = response.json()
        except ValueError:
            body = None
        if status_code == HTTPStatus.OK and isinstance(body, dict) and not body.get("error"):
            return body
        is_unauthorized = status_code in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN)
        hint = f" Set the API key in {API_KEY_VARIABLE}." if is_unauthorized else ""
        raise DownloadError(f"{self.url} returned {self._describe_response(response)}.{hint}")

    def _describe_response(self, response: requests.Response) -> str:
        """Some servers quote the API key in an error, and the body may have terminal control characters."""
        text = "".join(filter(str.isprintable, " ".join(response.text.split())))
        if api_key := self._get_api_key():
            text = text.replace(api_key, "[API key]")
        return f"HTTP {response.status_code}: {text[:MAX_ERROR_CHARACTERS]}"


class _CancelledError(Exception):
    """Another request of the batch has failed."""
