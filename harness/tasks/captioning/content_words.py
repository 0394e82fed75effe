"""The content words of a caption, and the selection of captions that differ in them."""

import re
from collections.abc import Sequence

from harness.tasks.captioning.schema import CaptionCandidate

STOP_WORDS = frozenset(
    re.findall(
        r"\w+",
        """a an the and or but as is are was be been being has have it its s he she they his her their them
        him that this there who which while with of in on at to for from by into onto over under above below
        up down out off near next front behind around across along through against inside each other another
        some very""",
    )
)
# Two captions differ in content if at most this fraction of the shorter one's content words is in the other.
MAX_CONTENT_OVERLAP = 2 / 3


def extract_content_words(caption: str) -> set[str]:
    """Return the lower-case words of `caption` that are not stop words."""
    return set(re.findall(r"\w+", caption.lower())) - STOP_WORDS


def compute_content_overlap(first_caption: str, second_caption: str) -> float:
    """Return the overlap coefficient of the stemmed content words. It is 1 if one only extends the other."""
    first_stems, second_stems = map(_extract_stems, (first_caption, second_caption))
    min_size = min(len(first_stems), len(second_stems))
    return len(first_stems & second_stems) / min_size if min_size else 1.0


def select_distinct_candidates(candidates: Sequence[CaptionCandidate], count: int) -> list[CaptionCandidate]:
    """Greedily select up to `count` candidates, no two of which have the same content words.

    Each is the highest-scoring one whose overlap with every earlier one is at most `MAX_CONTENT_OVERLAP`. If
    there is none, it is the one with the least overlap.
    """
    candidates_by_content: dict[frozenset[str], CaptionCandidate] = {}
    for candidate in sorted(candidates, key=lambda candidate: -candidate.score):
        if stems := _extract_stems(candidate.text):
            candidates_by_content.setdefault(stems, candidate)
    overlaps = dict.fromkeys(candidates_by_content.values(), MAX_CONTENT_OVERLAP)
    selected: list[CaptionCandidate] = []
    while overlaps and len(selected) < count:
        best = min(overlaps, key=overlaps.__getitem__)  # Of equal overlaps, the first has the highest score.
        selected.append(best)
        del overlaps[best]
        for candidate, overlap in overlaps.items():
            overlaps[candidate] = max(overlap, compute_content_overlap(best.text, candidate.text))
    return selected


def _extract_stems(caption: str) -> frozenset[str]:
    """Truncate inflections, so that "runs" and "running" have one stem. It need not be a word."""
    return frozenset(
        re.sub(r"(?<=\w{2})(\w)\1?(?:ing|es|s|e)?$", r"\1", word) for word in extract_content_words(caption)
    )
