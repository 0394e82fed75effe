"""A meta tensor has no values, so reading one on the host raises, as does mixing it with a CPU tensor."""

import pytest
import torch
import transformers

from harness.modeling.text_tower import TextTower
from harness.modeling.towers import RegionPooler
from harness.tasks.tweets import outputs
from harness.tasks.tweets.network import MultiTaskModel, TextScorer
from harness.training import step_monitor

SIZES = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}


def create_token_ids(length):
    return torch.ones((2, length), dtype=torch.long, device="meta")


@pytest.mark.parametrize("model_type", ["bert", "xlm-roberta"])
def test_tweet_training_step_does_not_read_device(model_type):
    config = transformers.AutoConfig.for_model(model_type, vocab_size=20, **SIZES)
    output_names = outputs.ABUSE_OUTPUTS
    logit_count = sum(outputs.count_classes(outputs.get_head_names(output_names)))
    scorer = TextScorer(transformers.AutoModel.from_config(config), logit_count, None, 0)
    model = MultiTaskModel(scorer, output_names).to("meta")
    model(create_token_ids(8), create_token_ids(8), create_token_ids(len(output_names))).backward()
    assert scorer.heads.weight.grad.is_meta


def test_siglip_modules_follow_their_device():
    config = transformers.SiglipConfig(text_config=SIZES, vision_config=SIZES)
    model = transformers.SiglipModel(config)
    [embeddings] = TextTower(model.text_model).to("meta")(create_token_ids(64))
    [regions] = RegionPooler(model.vision_model.head, 2).to("meta")(torch.ones((2, 4, 16), device="meta"))
    assert embeddings.is_meta
    assert regions.is_meta


def test_step_monitor_reads_device_only_at_interval():
    monitor = step_monitor.StepMonitor(0)
    for _ in range(step_monitor.GPU_CHECK_INTERVAL_STEPS - 1):
        monitor.record_step(torch.ones(2, device="meta"))
    with pytest.raises(NotImplementedError, match="meta"):
        monitor.record_step(torch.ones(2, device="meta"))
