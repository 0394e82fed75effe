from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.catalog.cards import Catalog
from harness.runtime import tokenization
from harness.runtime.backbone import Backbone
from harness.runtime.tokenization import pad_sequences, run_length_bucketed, split_passages, tokenize_windows

MAX_LENGTH = 77


def test_tokenize_windows_overlaps_and_repeats_special_tokens(tiny_tokenizer, tmp_path):
    tiny_tokenizer.save_pretrained(tmp_path)
    windows = tokenize_windows(Backbone(path=tmp_path), "a the red blue square good bad", 6)
    assert [tiny_tokenizer.decode(window) for window in windows] == [
        "[CLS] a the red blue [SEP]",
        "[CLS] blue square good bad [SEP]",
    ]


@pytest.mark.backbone
def test_split_passages_covers_long_text_within_max_length():
    backbone = Catalog().get_model_card("hashtags").spec.backbones["sentences"]
    text = " ".join(f"w{index}" for index in range(400))
    passages = split_passages(backbone, text, 64)
    assert set(text.split()) <= set(" ".join(passages).split())
    assert {len(tokenize_windows(backbone, passage, 64)) for passage in passages} == {1}
    assert {len(window) for window in tokenize_windows(backbone, text, 64)} == {64}


def test_pad_sequences_pads_right_to_min_length():
    input_ids, attention_mask = pad_sequences([[1, 2], [3]], pad_token_id=9, min_length=3)
    assert input_ids.tolist() == [[1, 2, 9], [3, 9, 9]]
    assert attention_mask.tolist() == [[1, 1, 0], [1, 0, 0]]


@given(st.lists(st.lists(st.integers(1, 99), min_size=1, max_size=MAX_LENGTH), min_size=1, max_size=30))
def test_run_length_bucketed_preserves_order_and_max_length(sequences):
    def sum_tokens(input_ids, attention_mask):
        assert input_ids.shape[1] <= MAX_LENGTH
        return [(input_ids * attention_mask).sum(1)]

    session = SimpleNamespace(precision="fast", run=sum_tokens)
    assert run_length_bucketed(session, sequences, 5, MAX_LENGTH).tolist() == list(map(sum, sequences))


def test_run_length_bucketed_limits_tokens_per_batch(monkeypatch):
    token_counts = []

    def record_batch(input_ids, _attention_mask):
        token_counts.append(input_ids.size)
        return [np.zeros((len(input_ids), 1))]

    monkeypatch.setattr(tokenization, "get_max_batch_tokens", lambda: 256)
    run_length_bucketed(SimpleNamespace(precision="float32", run=record_batch), [[1] * 128] * 5, 0, 128)
    assert token_counts == [256, 256, 128]
