from harness.analysis.audit import FindingFields
from harness.reports.audit import create_audit_report


def test_hashtag_without_topic_has_no_mismatch_rate():
    finding = dict.fromkeys(FindingFields.__annotations__) | {"other_tags": [], "boxes": [], "caption": "Hi"}
    entries = [finding | {"id": 1, "verdict": "no topic", "probability": 0.5}]
    page_html = create_audit_report(entries, "instagood", "model").render_page()
    assert "#instagood names no subject, so no post was judged" in page_html
    assert "do not fit" not in page_html
    assert "50% fit" not in page_html
