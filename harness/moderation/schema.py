"""The result of moderating a post."""

from typing import Any, Literal, NotRequired, TypedDict

from harness.inputs.boxes import BoxDict

type Decision = Literal["allow", "review", "block"]
type Action = Literal["log", "review", "block"]
"""`log` reports the rule with its evidence, and leaves the decision unchanged."""


class Evidence(TypedDict):
    """The part of a post that has a score."""

    source: str
    """`text`, `picture_text`, `caption`, `combination`, `post`, `comment`, `hashtag`, `image`, `account`."""
    score: float
    text: NotRequired[str]
    """The scored text, or the hashtag."""
    number: NotRequired[int]
    """The 1-based index of the comment or the image."""
    box: NotRequired[BoxDict]


class FiredRule(TypedDict):
    """A rule with a score at or above one of its thresholds."""

    rule: str
    action: Action
    score: float
    threshold: float
    evidence: list[Evidence]
    """Each part that reached a threshold, most severe first."""


class ModerationResult(TypedDict):
    """The decision on one post."""

    id: Any
    decision: Decision
    rules: list[FiredRule]
    """Most severe first."""
    unsure: list[str]
    """The rules whose model could not judge its input, and which send the post to review."""
    unreadable: list[str]
    """A message for each input that could not be read. Any entry sends the post to review."""
    scores: dict[str, float | None]
    """The highest score of each rule. None if the post has no input for it, or none that could be judged."""
    language: str | None
    """None if the post has no words, or if no model of the policy identifies languages."""


def create_unreadable_result(post_id: Any, message: str, rule_names: list[str]) -> ModerationResult:
    """Return the result of a post of which nothing was scored."""
    return {
        "id": post_id,
        "decision": "review",
        "rules": [],
        "unsure": [],
        "unreadable": [message],
        "scores": dict.fromkeys(rule_names),
        "language": None,
    }
