"""Batched beam search over any decoder whose state is a list of arrays with one row per hypothesis."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from harness.tasks.captioning.base import select_top_candidates
from harness.tasks.captioning.schema import CAPTION_COUNT, CaptionCandidate, SearchOptions
from harness.types import Array, DeviceArray

type DecoderState = list[DeviceArray]
type DecoderStep = Callable[[Array, DecoderState], tuple[Array, DecoderState]]
"""Maps the last token ids and the state to the next token's log-probabilities and the new state."""

# Small decoders repeat themselves. A 4-gram such as "in a red shirt" may validly recur, so 5 is the limit.
NO_REPEAT_NGRAM_SIZE = 5


class _Hypothesis(NamedTuple):
    token_ids: list[int]
    score: float
    """The log-probability plus the length bonus."""
    guided_score: float
    parent_index: int
    """The index of the beam that this hypothesis extends."""


@dataclass(frozen=True)
class BeamSearch:
    """Beam search with a length bonus, guidance, diverse beams, n-gram blocking and early stopping."""

    step: DecoderStep
    detokenize: Callable[[list[int]], str]
    end_token_id: int
    max_tokens: int
    length_bonus: float = 0.0
    """Added to a hypothesis's score for each token, including the end token."""
    options: SearchOptions = field(default_factory=SearchOptions)

    def generate_candidates(self, log_probs: Array, state: DecoderState) -> list[list[CaptionCandidate]]:
        """Return the caption candidates of each image. Their scores include the guidance.

        The search for an image stops once it has as many finished candidates as beams, and no active
        hypothesis outscores the best of them. If it has fewer than `CAPTION_COUNT` at `max_tokens`,
        truncated ones are added.

        Args:
            log_probs: Of the first token, with shape (image_count, vocabulary_size).
            state: The decoder's state after the prompt. Each array has one row per image.
        """
        image_count = len(log_probs)
        candidates: list[list[CaptionCandidate]] = [[] for _ in range(image_count)]
        active_beams = {image_index: [_Hypothesis([], 0.0, 0.0, 0)] for image_index in range(image_count)}
        for token_count in range(1, self.max_tokens + 1):
            next_beams: dict[int, list[_Hypothesis]] = {}
            parent_rows: list[int] = []
            last_token_ids: list[int] = []
            first_row = 0
            for image_index, beams in active_beams.items():
                finished, extended_beams = self._expand_beams(image_index, beams, log_probs[first_row:])
                ranked_candidates = select_top_candidates(candidates[image_index] + finished, count=None)
                if token_count == self.max_tokens:
                    if len(ranked_candidates) < CAPTION_COUNT:
                        ranked_candidates += map(self._create_candidate, extended_beams)
                elif extended_beams and not self._can_stop(ranked_candidates, extended_beams):
                    next_beams[image_index] = extended_beams
                    parent_rows += [first_row + beam.parent_index for beam in extended_beams]
                    last_token_ids += [beam.token_ids[-1] for beam in extended_beams]
                candidates[image_index] = ranked_candidates
                first_row += len(beams)
            if not parent_rows:
                break
            active_beams = next_beams
            log_probs, state = self.step(np.array(last_token_ids), [array[parent_rows] for array in state])
        return candidates

    def _can_stop(self, ranked_candidates: list[CaptionCandidate], beams: list[_Hypothesis]) -> bool:
        has_enough_candidates = len(ranked_candidates) >= self.options.beam_width
        return has_enough_candidates and all(
            beam.guided_score <= ranked_candidates[0].score for beam in beams
        )

    def _expand_beams(
        self, image_index: int, beams: list[_Hypothesis], log_probs: Array
    ) -> tuple[list[CaptionCandidate], list[_Hypothesis]]:
        """Return the candidates that end at this step, and the best hypotheses that continue.

        Args:
            log_probs: Row `i` belongs to `beams[i]`. Further rows are ignored.
        """
        beam_width = self.options.beam_width
        expansions = [
            self._extend_beam(image_index, beam, beam_index, token_id, float(log_probs[beam_index, token_id]))
            for beam_index, beam in enumerate(beams)
            # Twice the width leaves enough tokens if some end the caption or are blocked.
            for token_id in find_top_k_indices(log_probs[beam_index], 2 * beam_width).tolist()
            if not _repeats_ngram(beam.token_ids, token_id)
        ]
        expansions = [expansion for expansion in expansions if expansion.guided_score > -np.inf]
        finished = []
        continuing = []
        for rank, expansion in enumerate(_rank_hypotheses(expansions, self.options.diversity_penalty)):
            if expansion.token_ids[-1] != self.end_token_id:
                continuing.append(expansion)
            elif rank < beam_width:
                finished.append(self._create_candidate(expansion))
            if len(continuing) == beam_width:
                break
        return finished, continuing

    def _extend_beam(
        self, image_index: int, beam: _Hypothesis, beam_index: int, token_id: int, log_prob: float
    ) -> _Hypothesis:
        token_ids = [*beam.token_ids, token_id]
        score = beam.score + log_prob + self.length_bonus
        compute_guidance = self.options.compute_guidance
        guidance = compute_guidance(image_index, self._get_text(token_ids)) if compute_guidance else 0.0
        return _Hypothesis(token_ids, score, score + guidance, beam_index)

    def _create_candidate(self, hypothesis: _Hypothesis) -> CaptionCandidate:
        return CaptionCandidate(self._get_text(hypothesis.token_ids), hypothesis.guided_score)

    def _get_text(self, token_ids: list[int]) -> str:
        return self.detokenize(token_ids[:-1] if token_ids[-1] == self.end_token_id else token_ids)


def find_top_k_indices(values: Array, k: int) -> Array:
    """Return the indices of the `k` largest entries of the 1-d array `values`, in no particular order."""
    k = min(k, len(values))
    # The smallest of k chunk maxima is a lower bound of the k-th largest value, and excludes most entries.
    chunk_starts = np.arange(k) * (len(values) // k)
    lower_bound = np.maximum.reduceat(values, chunk_starts).min()
    indices = np.flatnonzero(values >= lower_bound)
    return indices[np.argpartition(values[indices], -k)[-k:]]


def _rank_hypotheses(hypotheses: list[_Hypothesis], diversity_penalty: float) -> Iterator[_Hypothesis]:
    """Yield `hypotheses` by maximal marginal relevance. See `SearchOptions.diversity_penalty`."""
    token_sets = [set(hypothesis.token_ids) for hypothesis in hypotheses]
    scores = {index: hypothesis.guided_score for index, hypothesis in enumerate(hypotheses)}
    while scores:
        best_index = max(scores, key=scores.__getitem__)
        del scores[best_index]
        yield hypotheses[best_index]
        for index, score in scores.items():
            penalty = diversity_penalty * len(token_sets[index] & token_sets[best_index])
            scores[index] = min(score, hypotheses[index].guided_score - penalty)


def _repeats_ngram(token_ids: list[int], next_token_id: int) -> bool:
    prefix_length = NO_REPEAT_NGRAM_SIZE - 1
    ngram = [*token_ids[-prefix_length:], next_token_id]
    return any(
        token_ids[start : start + NO_REPEAT_NGRAM_SIZE] == ngram
        for start in range(len(token_ids) - prefix_length)
    )
