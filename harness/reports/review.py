"""Render a list of posts on which a visitor marks each verdict right or wrong."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from harness.reports.audit import Thumbnail
from harness.reports.rendering import render_template
from harness.tasks.protocols import DetectedBox

NOT_JUDGED = "not judged"

type Labels = Mapping[str, bool]
"""A visitor's labels by `ReviewPost.key`. True is the positive class of a `ReviewScheme`."""


@dataclass(frozen=True)
class ReviewScheme:
    """How the page names a binary question.

    Attributes:
        positive_name: The verdict and the label of the positive class.
        negative_name: Those of the negative class.
        score_name: Follows a score, as in "93% likely to fit".
        variants: The CSS variant of each verdict, in the order of the filter.
    """

    positive_name: str
    negative_name: str
    score_name: str
    variants: Mapping[str, str]

    def get_class(self, verdict: str) -> bool | None:
        """Return the class that `verdict` asserts, or None if it asserts neither."""
        return {self.positive_name: True, self.negative_name: False}.get(verdict)

    def get_class_name(self, label: bool | None) -> str | None:
        """Return the name of `label`, or None for an unlabelled post."""
        return None if label is None else self.positive_name if label else self.negative_name


@dataclass(frozen=True)
class ReviewPost:
    """One post of a review.

    Attributes:
        key: Identifies the post by its content, so that its label outlasts another upload.
        score: The probability of the positive class, or None if the post was not judged.
        first_verdict: The verdict before any correction.
        previous_verdict: The verdict before the latest correction.
        note: Why the post was not judged.
        uploaded_label: The label in the uploaded table.
    """

    key: str
    post_id: object
    text: str
    verdict: str
    first_verdict: str
    previous_verdict: str
    score: float | None = None
    note: str = ""
    uploaded_label: bool | None = None
    thumbnail: Thumbnail | None = None
    boxes: Sequence[DetectedBox] = field(default_factory=list)

    @classmethod
    def create(cls, key: str, post_id: object, text: str, verdict: str, **fields: Any) -> Self:
        """Return a post with its first verdict."""
        return cls(key, post_id, text, verdict, first_verdict=verdict, previous_verdict=verdict, **fields)

    def revise(self, verdict: str, score: float) -> Self:
        """Return a copy with the verdict of another round."""
        return replace(self, verdict=verdict, score=score, previous_verdict=self.verdict)


def render_review(posts: Sequence[ReviewPost], scheme: ReviewScheme) -> str:
    """Return the filters and a card for every post. ui/static/review.js makes them interactive."""
    return render_template("review", posts=posts, scheme=scheme)


def render_changes(posts: Sequence[ReviewPost], scheme: ReviewScheme, labels: Labels) -> str:
    """Return the counts of labels and corrections, and the verdicts that the latest round changed."""
    labelled_posts = [post for post in posts if post.key in labels and post.score is not None]
    return render_template(
        "review_changes",
        label_count=len(labelled_posts),
        correction_count=sum(
            scheme.get_class(post.first_verdict) != labels[post.key] for post in labelled_posts
        ),
        disagreement_count=sum(scheme.get_class(post.verdict) != labels[post.key] for post in labelled_posts),
        changes=[
            (number, post) for number, post in enumerate(posts, 1) if post.verdict != post.previous_verdict
        ],
    )
