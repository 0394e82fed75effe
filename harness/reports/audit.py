"""Render the report of a hashtag audit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from harness.analysis.audit import AuditEntry, get_entry_image
from harness.analysis.audit_summary import AuditSummary, summarize_audit
from harness.errors import InputError
from harness.inputs.images import ImageInput
from harness.reports.rendering import encode_image_url, render_page, render_template

THUMBNAIL_SIZE = 240


@dataclass(frozen=True)
class Thumbnail:
    """A data URL, and the (width, height) of the original image, to which box coordinates refer."""

    url: str
    image_size: tuple[int, int]


@dataclass(frozen=True)
class AuditReport:
    """An audit's summary, with the thumbnails of its example posts by 1-based post number."""

    hashtag: str
    model_name: str
    summary: AuditSummary
    thumbnails: Mapping[int, Thumbnail | None]

    def render_headline(self) -> str:
        """Return the counts of verdicts, as an HTML fragment."""
        return render_template("audit_headline", hashtag=self.hashtag, summary=self.summary)

    def render_statistics(self) -> str:
        """Return the comparison of matches with mismatches, as an HTML fragment."""
        return render_template("audit_statistics", summary=self.summary)

    def render_page(self) -> str:
        """Return the headline, the example posts and the statistics as a self-contained document."""
        return render_page(f"Audit of #{self.hashtag}", render_template("audit", **vars(self)))


def create_thumbnail(image: ImageInput | None) -> Thumbnail | None:
    """Return a thumbnail, or None if there is no image or its file is no longer readable."""
    if image is None:
        return None
    try:
        return Thumbnail(encode_image_url(image.decode(), THUMBNAIL_SIZE), image.size)
    except InputError:
        return None


def create_audit_report(
    entries: Sequence[AuditEntry],
    hashtag: str,
    model_name: str,
    thumbnails: Sequence[Thumbnail | None] | None = None,
) -> AuditReport:
    """Summarize `entries`.

    Args:
        entries: One per post, in the order of the input.
        hashtag: The audited hashtag, without "#".
        model_name: How the report refers to the model.
        thumbnails: One per entry. If None, those of the example posts are created from their image files.
    """
    summary = summarize_audit(entries)
    example_numbers = {post["number"] for posts in summary["examples"].values() for post in posts}
    if thumbnails is None:
        example_thumbnails = {
            number: create_thumbnail(get_entry_image(entries[number - 1])) for number in example_numbers
        }
    else:
        example_thumbnails = {number: thumbnails[number - 1] for number in example_numbers}
    return AuditReport(hashtag, model_name, summary, example_thumbnails)
