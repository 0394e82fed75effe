import asyncio
from types import SimpleNamespace

import pytest
from starlette.exceptions import HTTPException

from harness.inputs import limits
from harness.server import body_limits


@pytest.mark.parametrize(("rate_ratio", "expected_status"), [(0.1, 408), (1.0, None)])
def test_body_below_minimum_rate_times_out(monkeypatch, clock, rate_ratio, expected_status):
    async def receive_one_second():
        await asyncio.sleep(0)
        clock.now += 1
        chunk = b" " * int(rate_ratio * limits.MIN_BODY_BYTES_PER_SECOND)
        return {"type": "http.request", "body": chunk, "more_body": clock.now < 200}

    async def read_body(_scope, receive, _send):
        while (await receive())["more_body"]:
            pass

    monkeypatch.setattr(body_limits, "time", SimpleNamespace(monotonic=clock))
    middleware = body_limits.BodyLimitMiddleware(read_body, upload_store=None)
    scope = {"type": "http", "path": "/predict/tweets", "headers": []}
    status = None
    try:
        asyncio.run(middleware(scope, receive_one_second, None))
    except HTTPException as error:
        status = error.status_code
    assert status == expected_status
