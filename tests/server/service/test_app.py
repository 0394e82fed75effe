import base64
import logging

import pytest

from harness.inputs import limits


def test_moderate_returns_decision_per_post(server, red_image_url):
    posts = ["hello", {"id": "a", "text": "hate=0.6"}, {"image": red_image_url}, {"image": "data:,x"}, 7]
    results = server.post("/moderate", json=posts).json()
    assert [result["decision"] for result in results] == ["allow", "review", "block", "review", "review"]
    assert [result["id"] for result in results] == [1, "a", 3, 4, 5]


def test_moderate_reads_uploaded_image(server, red_image_bytes):
    response = server.post("/moderate", files={"image": ("a.png", red_image_bytes)}, data={"text": "hello"})
    assert response.json()[0]["decision"] == "block"


def test_moderate_opens_no_local_file_or_link(server, tmp_path, red_image_bytes):
    (tmp_path / "red.png").write_bytes(red_image_bytes)
    posts = [{"image": str(tmp_path / "red.png")}, {"image": f"{server.url}/health"}]
    path_result, link_result = server.post("/moderate", json=posts).json()
    assert "not among the uploaded files" in path_result["unreadable"][0]
    assert "Links are not fetched" in link_result["unreadable"][0]


def test_model_exception_sends_only_its_post_to_review(server):
    results = server.post("/moderate", json=["hate=unparsable", "hello"]).json()
    assert [result["decision"] for result in results] == ["review", "allow"]


@pytest.mark.parametrize(
    ("path", "body", "expected_status"),
    [
        ("/moderate", b"{", 400),
        ("/moderate?threshold=0.1", b'"hello"', 400),
        ("/moderate", b'{"text": "hello", "policy": "strict"}', 400),
        ("/moderate", b"[" + b"[]," * 2**21 + b"[]]", 413),
        ("/v1/moderations", b'{"input": "data:;base64,' + b"\\\\" * 2**22 + b'"}', 413),
        ("/predict/tweets", b'"The policy does not have the default model."', 404),
        ("/health", b"", 405),
    ],
    ids=["malformed", "option", "policy", "oversized", "false data URL", "unserved task", "method"],
)
def test_invalid_request_gets_json_error(server, path, body, expected_status):
    response = server.post(path, data=body)
    assert response.status_code == expected_status
    assert response.json()["error"]


def test_data_url_may_exceed_json_limit(server, red_image_bytes):
    payload = base64.b64encode(red_image_bytes + bytes(limits.MAX_REQUEST_BYTES)).decode()
    response = server.post("/moderate", json={"image": f"data:image/png;base64,{payload}"})
    assert response.json()[0]["decision"] == "block"


def test_metrics_count_requests_and_decisions(start_server, wait_until):
    server = start_server()
    server.post("/moderate", json="hate=0.95")
    server.get("/private-path")
    wait_until(lambda: 'route="unknown",status="404"} 1.0' in server.get("/metrics").text)
    metrics = server.get("/metrics").text
    assert 'modharness_requests_total{client="tester",route="/moderate",status="200"} 1.0' in metrics
    assert 'modharness_decisions_total{decision="block"} 1.0' in metrics
    assert 'modharness_fired_rules_total{action="block",rule="hate"} 1.0' in metrics


def test_access_log_omits_text_path_and_key(server, caplog, wait_until):
    with caplog.at_level(logging.INFO, "harness"):
        server.post(f"/moderate?key={server.key}", json="private words")
        server.get("/private-path")
        wait_until(lambda: "status=404" in caplog.text)
    assert "route=/moderate status=200" in caplog.text
    assert "private" not in caplog.text
    assert server.key not in caplog.text
