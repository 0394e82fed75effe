import pytest
import transformers

from harness.perf.peers import TweetPeer
from harness.runtime.backbone import Backbone


def test_tweet_peer_returns_sorted_batches_in_input_order(tmp_path, tiny_tokenizer, empty_cache):
    transformers.set_seed(0)
    config = transformers.BertConfig(
        vocab_size=20, hidden_size=32, num_hidden_layers=1, num_attention_heads=2, intermediate_size=32
    )
    config.initializer_range = 0.3
    model = transformers.BertForSequenceClassification(config).eval()
    model.save_pretrained(tmp_path / "model")
    tiny_tokenizer.save_pretrained(tmp_path / "model")
    texts = ["the film is a good film .", "bad", "a red square", "the day is a bad bad bad day ."]
    expected = model(**tiny_tokenizer(texts, padding=True, return_tensors="pt")).logits.detach().numpy()

    peer = TweetPeer(Backbone(path=tmp_path / "model"))
    logits = peer.predict(peer.engine_names[0], [{"text": text} for text in texts], batch_size=2)
    assert logits == pytest.approx(expected, abs=0.15)
