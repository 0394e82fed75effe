"""Summarize an audit: counts, example posts, and statistics of matches against mismatches."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from operator import itemgetter
from statistics import median
from typing import Literal, NamedTuple, TypedDict

from harness.analysis.audit import AuditEntry, AuditError, FindingFields
from harness.tasks.hashtags.schema import Verdict

type NumericField = Literal[
    "tag_count", "position", "followers", "following", "posts", "likes", "comment_count"
]
type RankedCounts = list[tuple[str, int]]

COMPARED_VERDICTS: tuple[Verdict, ...] = ("match", "mismatch")
NUMERIC_FIELD_LABELS: dict[NumericField, str] = {
    "tag_count": "Hashtags in the caption",
    "position": "Position of the audited tag",
    "followers": "Followers",
    "following": "Following",
    "posts": "Posts by the account",
    "likes": "Likes",
    "comment_count": "Comments",
}
LONG_LIST_LENGTH = 12
SHORT_LIST_LENGTH = 6
MIN_UNCERTAIN_PROBABILITY = 0.3
MAX_UNCERTAIN_PROBABILITY = 0.7


class NumberedFinding(FindingFields):
    """A finding with its 1-based `number` among all entries."""

    number: int


class FieldMedian(NamedTuple):
    """The median of a field, over the `post_count` posts that have it."""

    value: float | None
    post_count: int


class AccountSummary(TypedDict):
    """The posts of an account that has at least one mismatch."""

    username: str
    mismatch_count: int
    post_count: int
    median_tag_count: float | None


class AuditSummary(TypedDict):
    """The content of an audit report. Its size is bounded, whatever the length of the feed.

    Attributes:
        post_count: The number of scored posts.
        skipped_count: The number of posts that do not carry the hashtag, and were not scored.
        errors: The first unreadable rows, of `error_count` in total.
        examples: By section title, the posts to show.
        tag_counts: By verdict, the most frequent other hashtags.
        category_counts: By verdict, the most frequent business categories.
        medians: By label, the medians over the matches and over the mismatches.
        top_accounts: The accounts with the most mismatches.
    """

    post_count: int
    skipped_count: int
    error_count: int
    errors: list[AuditError]
    verdict_counts: Counter[Verdict]
    examples: dict[str, list[NumberedFinding]]
    tag_counts: dict[Verdict, RankedCounts]
    category_counts: dict[Verdict, RankedCounts]
    medians: dict[str, list[FieldMedian]]
    top_accounts: list[AccountSummary]


def summarize_audit(entries: Sequence[AuditEntry]) -> AuditSummary:
    """Aggregate the entries of an audit, which are in the order of the feed."""
    findings: list[NumberedFinding] = []
    errors: list[AuditError] = []
    for number, entry in enumerate(entries, 1):
        if "error" in entry:
            errors.append(entry)
        elif "verdict" in entry:
            findings.append({**entry, "number": number})
    by_verdict = {verdict: _filter_by_verdict(findings, verdict) for verdict in COMPARED_VERDICTS}
    return {
        "post_count": len(findings),
        "skipped_count": len(entries) - len(findings) - len(errors),
        "error_count": len(errors),
        "errors": errors[:LONG_LIST_LENGTH],
        "verdict_counts": Counter(finding["verdict"] for finding in findings),
        "examples": _select_examples(findings),
        "tag_counts": {verdict: _count_other_tags(group) for verdict, group in by_verdict.items()},
        "category_counts": {verdict: _count_categories(group) for verdict, group in by_verdict.items()},
        "medians": {
            label: [_compute_median(group, field_name) for group in by_verdict.values()]
            for field_name, label in NUMERIC_FIELD_LABELS.items()
        },
        "top_accounts": _rank_accounts(findings),
    }


def _filter_by_verdict(findings: list[NumberedFinding], verdict: Verdict) -> list[NumberedFinding]:
    return [finding for finding in findings if finding["verdict"] == verdict]


def _select_examples(findings: list[NumberedFinding]) -> dict[str, list[NumberedFinding]]:
    by_probability = sorted(findings, key=itemgetter("probability"))
    uncertain_findings = [
        finding
        for finding in findings
        if finding["verdict"] != "no topic"
        and MIN_UNCERTAIN_PROBABILITY < finding["probability"] < MAX_UNCERTAIN_PROBABILITY
    ]
    uncertain_findings.sort(key=lambda finding: abs(finding["probability"] - 0.5))
    return {
        "The clearest mismatches": _filter_by_verdict(by_probability, "mismatch")[:LONG_LIST_LENGTH],
        "The least certain": uncertain_findings[:LONG_LIST_LENGTH],
        "The clearest matches": _filter_by_verdict(by_probability[::-1], "match")[:SHORT_LIST_LENGTH],
    }


def _count_other_tags(findings: list[NumberedFinding]) -> RankedCounts:
    return Counter(tag for finding in findings for tag in finding["other_tags"]).most_common(LONG_LIST_LENGTH)


def _count_categories(findings: list[NumberedFinding]) -> RankedCounts:
    categories = [finding["business_category"] for finding in findings]
    return Counter(filter(None, categories)).most_common(SHORT_LIST_LENGTH)


def _compute_median(findings: list[NumberedFinding], field_name: NumericField) -> FieldMedian:
    all_values = (finding[field_name] for finding in findings)
    values = [value for value in all_values if value is not None]
    return FieldMedian(median(values) if values else None, len(values))


def _rank_accounts(findings: list[NumberedFinding]) -> list[AccountSummary]:
    findings_by_username = defaultdict(list)
    for finding in findings:
        if finding["username"]:
            findings_by_username[finding["username"]].append(finding)
    accounts: list[AccountSummary] = []
    for username, account_findings in findings_by_username.items():
        mismatches = _filter_by_verdict(account_findings, "mismatch")
        if mismatches:
            accounts.append(
                {
                    "username": username,
                    "mismatch_count": len(mismatches),
                    "post_count": len(account_findings),
                    "median_tag_count": _compute_median(account_findings, "tag_count").value,
                }
            )
    accounts.sort(key=lambda account: (-account["mismatch_count"], -(account["median_tag_count"] or 0)))
    return accounts[:LONG_LIST_LENGTH]
