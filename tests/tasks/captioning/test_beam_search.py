from itertools import product

import numpy as np
import pytest
from scipy.special import log_softmax

from harness.tasks.captioning.beam_search import NO_REPEAT_NGRAM_SIZE, BeamSearch, find_top_k_indices
from harness.tasks.captioning.schema import CAPTION_COUNT, SearchOptions

END_TOKEN_ID = 0
VOCABULARY = "$abc"
MAX_TOKENS = 5
EXHAUSTIVE_BEAM_WIDTH = len(VOCABULARY) ** MAX_TOKENS


def detokenize(token_ids):
    return "".join(VOCABULARY[token_id] for token_id in token_ids)


class RandomDecoder:
    """A language model with an independent random distribution for each image and prefix."""

    def __init__(self, seed, image_count=1):
        shape = (image_count, len(VOCABULARY) ** MAX_TOKENS, len(VOCABULARY))
        logits = np.random.default_rng(seed).normal(0, 2, shape)
        logits[:, :, END_TOKEN_ID] -= 2
        logits[:, 0, END_TOKEN_ID] = -np.inf
        self.log_probs = log_softmax(logits, axis=-1)

    def decode_next_token(self, token_ids, state):
        image_indices, prefix_codes = state
        prefix_codes = prefix_codes * len(VOCABULARY) + token_ids
        return self.log_probs[image_indices, prefix_codes], [image_indices, prefix_codes]

    def run_beam_search(self, image_indices=(0,), **options):
        search = BeamSearch(self.decode_next_token, detokenize, END_TOKEN_ID, MAX_TOKENS, **options)
        image_indices = np.array(image_indices)
        state = [image_indices, np.zeros_like(image_indices)]
        return search.generate_candidates(self.log_probs[image_indices, 0], state)

    def compute_log_prob(self, token_ids):
        log_prob = 0.0
        prefix_code = 0
        for token_id in token_ids:
            log_prob += self.log_probs[0, prefix_code, token_id]
            prefix_code = prefix_code * len(VOCABULARY) + token_id
        return log_prob

    def run_exhaustive_search(self):
        """Return the log-probability of every caption that ends within MAX_TOKENS."""
        return {
            detokenize(token_ids): self.compute_log_prob([*token_ids, END_TOKEN_ID])
            for length in range(1, MAX_TOKENS)
            for token_ids in product(range(1, len(VOCABULARY)), repeat=length)
        }


@pytest.mark.parametrize("seed", range(20))
def test_unpruned_beam_search_finds_exhaustive_search_optimum(seed):
    decoder = RandomDecoder(seed)
    log_probs = decoder.run_exhaustive_search()
    [candidates] = decoder.run_beam_search(options=SearchOptions(EXHAUSTIVE_BEAM_WIDTH))
    assert candidates[0].text == max(log_probs, key=log_probs.get)
    assert candidates[0].score == pytest.approx(max(log_probs.values()))


@pytest.mark.parametrize("length_bonus", [0.0, 0.8])
@pytest.mark.parametrize("seed", range(10))
def test_beam_search_scores_are_sequence_log_probs_plus_length_bonus(seed, length_bonus):
    decoder = RandomDecoder(seed)
    [candidates] = decoder.run_beam_search(length_bonus=length_bonus)
    assert len(candidates) >= CAPTION_COUNT
    for text, score in candidates:
        # A truncated candidate has MAX_TOKENS tokens and no end token.
        token_ids = [*map(VOCABULARY.index, text), END_TOKEN_ID][:MAX_TOKENS]
        assert score == pytest.approx(decoder.compute_log_prob(token_ids) + length_bonus * len(token_ids))


def test_batched_beam_search_matches_single_image_search():
    image_count = 12
    decoder = RandomDecoder(seed=0, image_count=image_count)
    expected = [decoder.run_beam_search([index])[0] for index in range(image_count)]
    assert decoder.run_beam_search(range(image_count)) == expected


def test_beam_search_blocks_repeated_ngrams():
    log_probs = np.log([[1e-9, 0.97, 0.02, 0.01]])

    def decode_next_token(token_ids, state):
        return log_probs.repeat(len(token_ids), axis=0), state

    search = BeamSearch(decode_next_token, detokenize, END_TOKEN_ID, max_tokens=8)
    [[best_candidate, *_]] = search.generate_candidates(log_probs, [])
    assert best_candidate.text.count("a") == 7
    assert "a" * (NO_REPEAT_NGRAM_SIZE + 1) not in best_candidate.text


@pytest.mark.parametrize("vocabulary_size", [2, 6, 7, 100, 5000])
def test_find_top_k_indices_matches_argsort(vocabulary_size):
    for values in np.random.default_rng(vocabulary_size).normal(size=(20, vocabulary_size)):
        assert set(find_top_k_indices(values, 6)) == set(values.argsort()[-6:])


@pytest.mark.parametrize("seed", range(10))
def test_guided_beam_search_finds_exhaustive_search_optimum(seed):
    def compute_guidance(image_index, text):
        return -2.0 * text.count("a")

    decoder = RandomDecoder(seed)
    scores = {
        text: score + compute_guidance(0, text) for text, score in decoder.run_exhaustive_search().items()
    }
    options = SearchOptions(EXHAUSTIVE_BEAM_WIDTH, compute_guidance=compute_guidance)
    [candidates] = decoder.run_beam_search(options=options)
    assert candidates[0].text == max(scores, key=scores.get)
    assert candidates[0].score == pytest.approx(max(scores.values()))


def test_guidance_applies_to_its_own_image():
    options = SearchOptions(
        compute_guidance=lambda image_index, text: -np.inf if "abc"[image_index] in text else 0.0
    )
    candidates_by_image = RandomDecoder(seed=0).run_beam_search([0, 0, 0], options=options)
    for banned_token, candidates in zip("abc", candidates_by_image, strict=True):
        assert banned_token not in "".join(candidate.text for candidate in candidates)


@pytest.mark.parametrize(("diversity_penalty", "expected"), [(0, ["ac", "ad"]), (3, ["ac", "bd"])])
def test_diversity_penalty_keeps_beams_without_shared_tokens(diversity_penalty, expected):
    vocabulary = "$abcd"
    # The rows are the distributions after the start, and after each other token.
    probabilities = [[0, 0.8, 0.2, 0, 0], [0, 0, 0, 0.6, 0.4], [0, 0, 0, 0.4, 0.6], *[[1, 0, 0, 0, 0]] * 2]
    log_probs = np.log(np.array(probabilities) + 1e-9)
    search = BeamSearch(
        lambda token_ids, state: (log_probs[token_ids], state),
        lambda token_ids: "".join(vocabulary[token_id] for token_id in token_ids),
        END_TOKEN_ID,
        MAX_TOKENS,
        options=SearchOptions(2, diversity_penalty),
    )
    [candidates] = search.generate_candidates(log_probs[:1], [])
    assert [candidate.text for candidate in candidates] == expected
