"""The documented input limits. Input that exceeds one is rejected before inference."""

from harness.errors import InputError

MAX_IMAGE_BYTES = 50 * 2**20
MAX_IMAGE_PIXELS = 110_000_000
# Reddit's longest post. X's has 25,000.
MAX_TEXT_CHARACTERS = 40_000
# Tokens are counted by `token_count.estimate_tokens`.
MAX_TEXT_TOKENS = 25_000
MAX_THREAD_TOKENS = 5_000_000
MAX_HASHTAG_TOKENS = 1000
MAX_HASHTAGS = 100
MAX_HASHTAG_CHARACTERS = 140
MAX_POST_IMAGES = 20
MAX_METADATA_BYTES = 20 * 2**20
MAX_GALLERY_NAMES = 1000
MAX_NAME_CHARACTERS = 80

# The remaining limits apply only to the demo and the HTTP API.
MAX_QUEUE_LENGTH = 32
MAX_SERVICE_QUEUE_LENGTH = 256
MAX_UPLOAD_FILES = 1000
MAX_UPLOAD_BYTES = 500 * 2**20
MAX_STORED_UPLOAD_BYTES = 5 * 2**30
MAX_ALBUM_IMAGES = 200
MAX_EXAMPLE_IMAGES = 10
MAX_AUDIT_POSTS = 200
MAX_REVIEW_POSTS = 1000
MAX_AUDIENCE_POSTS = 2000
MAX_AUDIENCE_IMAGES = 200
MAX_CANDIDATE_IMAGES = 20
MAX_LESSON_CHARACTERS = 300
MAX_LESSON_HASHTAGS = 6
MAX_REQUEST_BYTES = 4 * 2**20
MAX_INLINE_REQUEST_BYTES = 32 * 2**20
MAX_REQUEST_TOKENS = 1_000_000
MAX_REQUEST_IMAGES = 1000
MAX_KEY_CHARACTERS = 1000
MAX_BATCH_ROWS = 1000
MAX_BATCH_BYTES = 200 * 2**20
BODY_TIMEOUT_SECONDS = 20
MIN_BODY_BYTES_PER_SECOND = 4096
MAX_IN_FLIGHT_BYTES = 2 * 2**30
SMALL_BODY_BYTES = 2**16
MAX_BLURRED_IMAGE_SIZE = 2048


def enforce_limit(amount: int, limit: int, subject: str, unit: str) -> None:
    """Raise `InputError` if `amount` exceeds `limit`: "SUBJECT has AMOUNT UNIT; the limit is LIMIT."."""
    if amount > limit:
        raise InputError(f"{subject} has {amount:,} {unit}; the limit is {limit:,}.")
