"""Compare the encoders alone with their peers, and on a CPU with their matrix multiplications."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import torch

from harness.catalog.cards import Catalog
from harness.catalog.models import Model
from harness.inputs.images import ImageInput
from harness.modeling.image_encoders import ImageTextEncoder
from harness.modeling.vectors import l2_normalize
from harness.perf import baselines
from harness.perf.measurement import measure_seconds
from harness.perf.peers import HashtagPeer, TweetPeer
from harness.perf.results import SpeedResult, create_comparison
from harness.perf.workloads import WORKLOADS, load_input_rows
from harness.runtime.context import RuntimeContext
from harness.runtime.devices import uses_gpu
from harness.runtime.hardware import detect_int8_instructions
from harness.runtime.quantized_layers import INT8_LINEAR_CLASSES, QUANTIZATION_SCHEMES, ActivationQuantizer
from harness.runtime.session import ExportSpec, InferenceSession
from harness.runtime.tokenization import tokenize_windows
from harness.tasks.tweets.classifier import TweetClassifier
from harness.tasks.tweets.encoder import MAX_LENGTH
from harness.types import Array, Precision

HIDDEN_SIZE = 768
LAYER_COUNT = 12
# A base-size transformer has 85 million weights outside its embeddings. Each is a multiply and an add.
ENCODER_OPERATIONS_PER_TOKEN = 2 * 85e6
CHAIN_OPERATIONS_PER_TOKEN = 2 * LAYER_COUNT * HIDDEN_SIZE**2
PATCHES_PER_IMAGE = 196
IMAGE_COUNT = 16
TEXT_COUNT = 100
GPU_ITEM_MULTIPLIER = 32
COSINE_IMAGE_COUNT = 16
REPEAT_COUNT = 3
MATMUL_DESCRIPTION = "its matrix multiplications alone"


class Int8MatmulChain(torch.nn.Module):
    """Consecutive INT8 matrix multiplications, which measure the peak arithmetic rate of the machine."""

    def __init__(self) -> None:
        super().__init__()
        linear_class = INT8_LINEAR_CLASSES[detect_int8_instructions() or "VNNI"]
        # The layers require a quantizer, but `forward` does not call it.
        quantizer = ActivationQuantizer(
            torch.ones(1, HIDDEN_SIZE),
            torch.randn(8, HIDDEN_SIZE),
            QUANTIZATION_SCHEMES[1],
            linear_class.ZERO_POINT,
        )
        self.quant_min = linear_class.ZERO_POINT - 128
        self.quant_max = linear_class.ZERO_POINT + 127
        self.layers: Any = torch.nn.ModuleList(
            linear_class(torch.nn.Linear(HIDDEN_SIZE, HIDDEN_SIZE).requires_grad_(False), quantizer)
            for _ in range(LAYER_COUNT)
        )

    def forward(self, values: torch.Tensor) -> tuple[torch.Tensor]:
        for layer in self.layers:
            values = torch.fake_quantize_per_tensor_affine(values, 1.0, 0, self.quant_min, self.quant_max)
            values = layer.multiply_quantized(values)
        return (values,)


def benchmark_encoders(catalog: Catalog, precision: Precision) -> Iterator[SpeedResult]:
    """Measure the image encoder and the tweet encoder."""
    seconds_per_token = None if uses_gpu() else _measure_matmul_seconds_per_token(precision)
    yield from _benchmark_image_encoder(catalog, precision, seconds_per_token)
    yield from _benchmark_tweet_encoder(catalog, precision, seconds_per_token)


def _measure_matmul_seconds_per_token(precision: Precision) -> float:
    """Return a lower bound on an encoder's time per token, from the rate of `Int8MatmulChain`."""
    hidden_states = np.random.default_rng(0).normal(size=(4, 512, HIDDEN_SIZE)).astype(np.float32)
    token_count = hidden_states.size // HIDDEN_SIZE
    session = InferenceSession(
        ExportSpec("matrix-products", "2", Int8MatmulChain, lambda: [hidden_states]), precision
    )
    session.run(hidden_states)  # The first run loads the model.
    seconds = measure_seconds(lambda: session.run(hidden_states), repeat_count=9)
    return seconds / token_count * ENCODER_OPERATIONS_PER_TOKEN / CHAIN_OPERATIONS_PER_TOKEN


def _benchmark_image_encoder(
    catalog: Catalog, precision: Precision, seconds_per_token: float | None
) -> Iterator[SpeedResult]:
    backbone = baselines.get_image_text_backbone(catalog)
    image_count = IMAGE_COUNT * (GPU_ITEM_MULTIPLIER if uses_gpu() else 1)
    paths = [row["image"] for row in load_input_rows(WORKLOADS["hashtags"], catalog, image_count)]
    encoder = ImageTextEncoder(backbone, RuntimeContext(precision))
    reference_encoder = ImageTextEncoder(backbone, RuntimeContext("float32"))
    reference = reference_encoder.encode_images(list(map(ImageInput, paths[:COSINE_IMAGE_COUNT])))

    def measure_encoder(encode: Callable[[], Array]) -> tuple[float, float]:
        """Return the seconds, and the mean cosine similarity with `reference`."""
        embeddings = l2_normalize(encode()[: len(reference)])
        return measure_seconds(encode, REPEAT_COUNT), round(float((embeddings * reference).sum(1).mean()), 4)

    # Each call gets new `ImageInput` objects, which have no cached features.
    seconds, cosine = measure_encoder(lambda: encoder.encode_images(list(map(ImageInput, paths))))
    if seconds_per_token:
        matmul_seconds = image_count * PATCHES_PER_IMAGE * seconds_per_token
        yield create_comparison("image encoder", image_count, seconds, matmul_seconds, MATMUL_DESCRIPTION)
    peer = HashtagPeer(backbone)
    batch_sizes = baselines.GPU_IMAGE_BATCH_SIZES if uses_gpu() else baselines.CPU_IMAGE_BATCH_SIZES
    for name in peer.engine_names:
        peer_seconds, peer_cosine = min(
            measure_encoder(partial(peer.encode_images, name, paths, size)) for size in batch_sizes
        )
        result = create_comparison("image encoder", image_count, seconds, peer_seconds, name)
        yield {**result, "cosine": cosine, "stock_cosine": peer_cosine}


def _benchmark_tweet_encoder(
    catalog: Catalog, precision: Precision, seconds_per_token: float | None
) -> Iterator[SpeedResult]:
    text_model = Model(catalog.get_model_card("tweets"), catalog, precision).get_part("text")
    encoder = text_model.get_method(TweetClassifier).encoder
    text_count = TEXT_COUNT * (GPU_ITEM_MULTIPLIER if uses_gpu() else 1)
    rows = load_input_rows(WORKLOADS["tweets"], catalog, text_count)
    texts = [row["text"] for row in rows]
    seconds = measure_seconds(lambda: encoder.compute_logits(texts), REPEAT_COUNT)
    if seconds_per_token:
        token_count = sum(len(tokenize_windows(encoder.backbone, text, MAX_LENGTH)[0]) for text in texts)
        matmul_seconds = token_count * seconds_per_token
        yield create_comparison("tweet encoder", text_count, seconds, matmul_seconds, MATMUL_DESCRIPTION)
    peer = TweetPeer(encoder.backbone)
    batch_sizes = baselines.GPU_TEXT_BATCH_SIZES if uses_gpu() else baselines.CPU_TEXT_BATCH_SIZES
    for name in peer.engine_names:
        peer_seconds = min(
            measure_seconds(partial(peer.predict, name, rows, size), REPEAT_COUNT) for size in batch_sizes
        )
        yield create_comparison("tweet encoder", text_count, seconds, peer_seconds, name)
