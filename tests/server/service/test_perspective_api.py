"""`comments:analyze`, through the `google-api-python-client` package."""

import pytest
from googleapiclient import discovery
from googleapiclient.errors import HttpError
from hypothesis import given
from hypothesis import strategies as st

from harness.server.service.perspective_api import MAX_SPANS, _split_sentences


def build_client(server, api_key):
    return discovery.build(
        "commentanalyzer",
        "v1alpha1",
        developerKey=api_key,
        discoveryServiceUrl=f"{server.url}/$discovery/rest?version=v1alpha1",
        static_discovery=False,
    )


@pytest.fixture(scope="module")
def analyze(server):
    def analyze_comment(text, attributes=None, **fields):
        requested = {"TOXICITY": {}} if attributes is None else attributes
        body = {"comment": {"text": text}, "requestedAttributes": requested, **fields}
        return client.comments().analyze(body=body).execute()

    with build_client(server, server.key) as client:
        yield analyze_comment


def test_response_has_perspective_shape(analyze):
    score = {"value": 0.7, "type": "PROBABILITY"}
    assert analyze("derogatory=0.7", clientToken="token", doNotStore="true") == {
        "attributeScores": {
            "TOXICITY": {"spanScores": [{"begin": 0, "end": 14, "score": score}], "summaryScore": score}
        },
        "languages": ["en"],
        "detectedLanguages": ["en"],
        "clientToken": "token",
    }


def test_span_offsets_are_utf16(analyze):
    response = analyze("Hi 😀. threat=0.8", {"THREAT": {}}, span_annotations=True, languages=["en-GB"])
    spans = response["attributeScores"]["THREAT"]["spanScores"]
    assert [(span["begin"], span["end"], span["score"]["value"]) for span in spans] == [
        (0, 7, 0.01),
        (7, 17, 0.8),
    ]


def test_score_threshold_omits_attribute(analyze):
    attributes = {name: {"scoreThreshold": 0.5} for name in ("INSULT", "IDENTITY_ATTACK_EXPERIMENTAL")}
    assert list(analyze("hate=0.7", attributes)["attributeScores"]) == ["IDENTITY_ATTACK_EXPERIMENTAL"]


@pytest.mark.parametrize(("text", "expected_attributes"), [("hello", ["TOXICITY"]), ("lang=other", [])])
def test_unsupported_attributes_are_dropped_on_request(analyze, text, expected_attributes):
    response = analyze(text, {"TOXICITY": {}, "SEVERE_TOXICITY": {}}, dropUnsupportedAttributes=True)
    assert list(response["attributeScores"]) == expected_attributes


@pytest.mark.parametrize(
    ("text", "fields", "expected_type"),
    [
        (" ", {}, "COMMENT_EMPTY"),
        ("অ" * 7000, {}, "COMMENT_TOO_LONG"),
        ("hello", {"attributes": {}}, "NO_REQUESTED_ATTRIBUTES"),
        ("hello", {"attributes": {"SEVERE_TOXICITY": {}}}, "INVALID_REQUEST"),
        ("hello", {"attributes": {"TOXICITY": {"scoreType": "RAW"}}}, "INVALID_REQUEST"),
        ("hello", {"languages": ["fr"]}, "LANGUAGE_NOT_SUPPORTED_BY_ATTRIBUTE"),
        ("lang=other", {}, "LANGUAGE_NOT_SUPPORTED_BY_ATTRIBUTE"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_invalid_request_has_error_type(analyze, text, fields, expected_type):
    with pytest.raises(HttpError) as error:
        analyze(text, **fields)
    assert error.value.status_code == 400
    assert error.value.error_details[0]["errorType"] == expected_type


def test_wrong_key_is_refused(server):
    with build_client(server, "wrong") as client, pytest.raises(HttpError, match="API key not valid"):
        client.comments().analyze(body={}).execute()


@given(st.text("a.!। \n😀", min_size=1).filter(str.strip), st.sampled_from([1, 300]))
def test_spans_partition_text(fragment, repeat_count):
    text = fragment * repeat_count
    spans = _split_sentences(text)
    assert "".join(span.text for span in spans) == text
    assert all(span.text.strip() for span in spans)
    assert len(spans) <= MAX_SPANS


def test_trailing_separator_characters_are_not_a_span(analyze):
    response = analyze("Hello. \x1c\x1f", spanAnnotations=True)
    assert len(response["attributeScores"]["TOXICITY"]["spanScores"]) == 1


def test_abstention_is_not_reported_as_language_error(analyze, server, monkeypatch):
    method = server.service.moderator.models["abuse"].method
    prediction = {**dict.fromkeys(method.context.outputs), "language": "en"}
    monkeypatch.setattr(method, "score_post", lambda post: prediction)
    with pytest.raises(HttpError, match="TOXICITY gives no score"):
        analyze("hello")
