"""The batch sizes of the encoders, which depend on the device and its free memory."""

from functools import cache

from harness.runtime import devices

# Small batches keep a CPU's activations in its cache.
CPU_BATCH_TOKENS = 384
CPU_BATCH_IMAGES = 4
MIN_GPU_BATCH_TOKENS = 2048
MAX_GPU_BATCH_TOKENS = 32_768
# About five times the peak activations of a base-size encoder, which leaves memory for other processes.
GPU_BYTES_PER_TOKEN = 128 * 1024
TOKENS_PER_IMAGE = 256


def get_max_batch_tokens() -> int:
    """Return the maximum number of tokens in a batch of texts, including padding."""
    return _compute_gpu_batch_tokens(devices.get_device()) if devices.uses_gpu() else CPU_BATCH_TOKENS


def get_image_batch_size(cpu_batch_size: int = CPU_BATCH_IMAGES) -> int:
    """Return the number of images per batch for a network whose batch size on a CPU is `cpu_batch_size`."""
    if not devices.uses_gpu():
        return cpu_batch_size
    return get_max_batch_tokens() // TOKENS_PER_IMAGE * cpu_batch_size // CPU_BATCH_IMAGES


@cache
def _compute_gpu_batch_tokens(device: str) -> int:
    import torch

    free_bytes = torch.mps.recommended_max_memory() if device == "mps" else torch.cuda.mem_get_info(device)[0]
    token_count = max(MIN_GPU_BATCH_TOKENS, min(MAX_GPU_BATCH_TOKENS, free_bytes // GPU_BYTES_PER_TOKEN))
    # Rounding down to a power of two gives the same batches in runs whose free memory differs slightly.
    return 1 << (token_count.bit_length() - 1)
