"""Tokenize text into sliding windows, and batch token sequences by length."""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np
from tokenizers import Encoding, Tokenizer

from harness.runtime.backbone import Backbone
from harness.runtime.batch_sizes import get_max_batch_tokens
from harness.runtime.devices import uses_gpu
from harness.runtime.session import InferenceSession
from harness.types import Array
from harness.utils.hashing import compute_file_hash
from harness.utils.preemption import yield_control

# The overhead of one more batch is about the cost of this fraction of a full batch.
BATCH_OVERHEAD_FRACTION = 1 / 6
# Lengths are rounded up, because each input shape costs an OpenVINO kernel or a CUDA graph.
PAD_TO_MULTIPLE_OF = 8
# Reserved for special tokens, and for a passage that has more tokens in isolation than in context.
PASSAGE_MARGIN_TOKENS = 8

# Several backbones have the same tokenizer, which takes hundreds of megabytes.
_tokenizers_by_file_hash: dict[str, Tokenizer] = {}


@cache
def load_tokenizer(backbone: Backbone) -> Tokenizer:
    """Return the shared tokenizer of `backbone`, with padding and truncation disabled."""
    path = backbone.get_directory() / "tokenizer.json"
    if path.exists():
        file_hash = compute_file_hash(path)
        if file_hash not in _tokenizers_by_file_hash:
            _tokenizers_by_file_hash[file_hash] = Tokenizer.from_file(str(path))
        tokenizer = _tokenizers_by_file_hash[file_hash]
    else:
        from transformers import AutoTokenizer

        tokenizer = AutoTokenizer.from_pretrained(backbone.get_directory()).backend_tokenizer
    tokenizer.no_padding()
    tokenizer.no_truncation()
    tokenizer.encode_special_tokens = True  # A literal "</s>" in a post is ordinary text.
    return tokenizer


def tokenize_windows(backbone: Backbone, text: str, max_length: int) -> list[list[int]]:
    """Return overlapping windows of at most `max_length` token ids, each with the model's special tokens."""
    yield_control()
    return _split_windows(load_tokenizer(backbone).encode(text), max_length)


def _split_windows(encoding: Encoding, max_length: int) -> list[list[int]]:
    token_ids = encoding.ids
    if len(token_ids) <= max_length:
        return [token_ids]
    is_special = encoding.special_tokens_mask
    content_start = is_special.index(0)
    content_end = len(token_ids) - is_special[::-1].index(0)
    prefix = token_ids[:content_start]
    content = token_ids[content_start:content_end]
    suffix = token_ids[content_end:]
    window_size = max_length - len(prefix) - len(suffix)
    starts = _get_window_starts(len(content), window_size)
    return [prefix + content[start : start + window_size] + suffix for start in starts]


def tokenize_truncated(backbone: Backbone, texts: Sequence[str], max_length: int) -> list[list[int]]:
    """Return the first of `tokenize_windows` for each text. With a GPU, the idle cores share the work."""
    if not uses_gpu():
        return [tokenize_windows(backbone, text, max_length)[0] for text in texts]
    encodings = load_tokenizer(backbone).encode_batch_fast(list(texts))
    return [_split_windows(encoding, max_length)[0] for encoding in encodings]


def split_passages(backbone: Backbone, text: str, max_length: int) -> list[str]:
    """Split `text` into overlapping passages that each tokenize to at most `max_length` tokens."""
    yield_control()
    window_size = max_length - PASSAGE_MARGIN_TOKENS
    if text.isascii() and len(text) < window_size:  # At most one token per character, and a leading space.
        return [text]
    offsets = load_tokenizer(backbone).encode(text, add_special_tokens=False).offsets
    if len(offsets) <= window_size:
        return [text]
    passages = []
    for start in _get_window_starts(len(offsets), window_size):
        start_character = offsets[start][0]
        end_character = offsets[start + window_size - 1][1]
        passages.append(text[start_character:end_character])
    return passages


def pad_sequences(
    sequences: Sequence[Sequence[int]], pad_token_id: int, min_length: int = 0
) -> tuple[Array, Array]:
    """Pad `sequences` on the right to the longest of them, or to `min_length` if that is greater.

    Returns:
        The input ids and the attention mask, both int64 of shape (sequence_count, padded_length).
    """
    lengths = np.array([len(sequence) for sequence in sequences])
    attention_mask = np.arange(max(min_length, lengths.max())) < lengths[:, None]
    input_ids = np.full(attention_mask.shape, pad_token_id, dtype=np.int64)
    input_ids[attention_mask] = np.concatenate(sequences)
    return input_ids, attention_mask.astype(np.int64)


def round_up_length(length: int) -> int:
    """Return the smallest multiple of `PAD_TO_MULTIPLE_OF` that is at least `length`."""
    return math.ceil(length / PAD_TO_MULTIPLE_OF) * PAD_TO_MULTIPLE_OF


def run_length_bucketed(
    session: InferenceSession, sequences: Sequence[Sequence[int]], pad_token_id: int, max_length: int
) -> Array:
    """Run `session` on batches of sequences of similar length, which minimizes padding.

    Args:
        session: Takes input ids and an attention mask.
        sequences: Token ids, at most `max_length` each.
        pad_token_id: The id to pad with.
        max_length: No batch is padded beyond this length.

    Returns:
        The session's first output, with one row per sequence in the order of `sequences`.
    """
    lengths = [len(sequence) for sequence in sequences]
    if session.precision == "fast":
        lengths = [min(max_length, round_up_length(length)) for length in lengths]
    batches = _bucket_by_length(lengths)
    outputs = []
    for indices in batches:
        batch = [sequences[index] for index in indices]
        input_ids, attention_mask = pad_sequences(batch, pad_token_id, lengths[indices[-1]])
        outputs.append(session.run(input_ids, attention_mask)[0])
    return np.concatenate(outputs)[np.argsort(np.concatenate(batches))]


def _bucket_by_length(lengths: Sequence[int]) -> list[list[int]]:
    """Return batches of indices into `lengths`, in ascending order of length."""
    max_tokens = get_max_batch_tokens()
    batches: list[list[int]] = [[]]
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        batch = batches[-1]
        if batch:
            token_count = lengths[index] * (len(batch) + 1)
            added_padding = (lengths[index] - lengths[batch[-1]]) * len(batch)
            if token_count > max_tokens or added_padding > BATCH_OVERHEAD_FRACTION * max_tokens:
                batches.append([])
        batches[-1].append(index)
    return batches


def _get_window_starts(token_count: int, window_size: int) -> list[int]:
    """Return the start indices of windows that overlap by a quarter and cover `token_count` tokens."""
    stride = window_size * 3 // 4
    last_start = token_count - window_size
    return [*range(0, last_start, stride), last_start]
