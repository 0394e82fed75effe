"""Encode the image, text and hashtags of posts."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import regex

from harness.inputs.hashtags import deduplicate_hashtags, find_hashtags, strip_hashtags
from harness.inputs.records import Post
from harness.modeling.image_encoders import ImageTextEncoder
from harness.modeling.text_encoders import SentenceEncoder
from harness.modeling.word_segmentation import segment_words
from harness.modeling.word_translation import translate_words
from harness.tasks.hashtags.sources import IMAGE, OTHER_TAGS, TEXT
from harness.types import Array

WORD_OR_SYMBOL_PATTERN = regex.compile(r"[\w\p{So}]")
USERNAME_PATTERN = regex.compile(r"(?<!\w)@(\w+)")
MAX_NAME_CHARACTERS = 64
LATIN_SCRIPT = "LATIN"


@dataclass(frozen=True)
class EmbeddedPost:
    """A post in the embedding spaces of the image-text encoder and the sentence encoder.

    Attributes:
        phrases: Each of `list_all_tags(post)`, segmented into words.
        text: The caption without its hashtags, so that a hashtag is not evidence for itself.
        tag_image_embeddings: Shape (tag_count, image_dim).
        tag_sentence_embeddings: Shape (tag_count, sentence_dim).
        image_embedding: Shape (image_dim,), or None if the post has no image.
        text_embedding: Shape (sentence_dim,), or None if `text` is empty.
        accounts: The names of the author and of the accounts that the caption mentions.
        is_multilingual: The argument of `embed_posts`.
        substitute_slots: In training, the last phrases are substitutes, which the post does not have. Each
            is scored as if it replaced the hashtag at its index here.
    """

    phrases: list[str]
    text: str
    tag_image_embeddings: Array
    tag_sentence_embeddings: Array
    image_embedding: Array | None
    text_embedding: Array | None
    accounts: str
    is_multilingual: bool = False
    substitute_slots: tuple[int, ...] = ()

    @property
    def own_tag_count(self) -> int:
        """The number of phrases that are not substitutes."""
        return len(self.phrases) - len(self.substitute_slots)

    @property
    def slots(self) -> Array:
        """Shape (tag_count,): the position of each phrase among the post's own hashtags."""
        return np.array([*range(self.own_tag_count), *self.substitute_slots], int)

    @cached_property
    def other_tag_indices(self) -> Array:
        """Shape (tag_count, own_tag_count - 1): for each phrase, the post's hashtags at other positions."""
        indices = np.arange(self.own_tag_count - 1)
        return np.asarray(indices + (indices >= self.slots[:, None]))

    @cached_property
    def shares_script(self) -> Array:
        """Shape (tag_count, tag_count): whether two phrases are in the same script, other than Latin.

        The encoders find such phrases similar whatever they mean. Only a multilingual model discounts them.
        """
        scripts = np.array([_detect_script(phrase) for phrase in self.phrases])
        return np.asarray((scripts == scripts[:, None]) & (scripts != LATIN_SCRIPT) & self.is_multilingual)

    @property
    def source_mask(self) -> int:
        """The sources of evidence that the post has."""
        return (
            (IMAGE if self.image_embedding is not None else 0)
            | (TEXT if self.text_embedding is not None else 0)
            | (OTHER_TAGS if self.own_tag_count > 1 else 0)
        )


def list_all_tags(post: Post) -> tuple[str, ...]:
    """Return the requested hashtags together with the caption's, which are context for them."""
    return deduplicate_hashtags([*find_hashtags(post.text), *post.hashtags])


def embed_posts(
    posts: Sequence[Post],
    image_encoder: ImageTextEncoder,
    sentence_encoder: SentenceEncoder,
    *,
    is_multilingual: bool,
) -> list[EmbeddedPost]:
    """Encode the first image, the text and the hashtags of each post, in one batch per encoder.

    Args:
        is_multilingual: Whether to translate Hindi and Bengali words into English first, and to use the
            account names as the text of a post that has no other.
    """
    tags_by_post = [list_all_tags(post) for post in posts]
    phrases = {
        tag: segment_words(translate_words(tag) if is_multilingual else tag)
        for tags in tags_by_post
        for tag in tags
    }
    texts = [_extract_text(post) for post in posts]
    accounts = [_list_accounts(post) for post in posts]
    if is_multilingual:
        texts = [translate_words(text) or names for text, names in zip(texts, accounts, strict=True)]
    unique_phrases = list(dict.fromkeys(phrases.values()))
    sentences = [*unique_phrases, *filter(None, texts)]
    images = [post.image for post in posts if post.image]

    phrase_embeddings = dict(zip(unique_phrases, image_encoder.encode_texts(unique_phrases), strict=True))
    sentence_embeddings = dict(zip(sentences, sentence_encoder.encode_texts(sentences), strict=True))
    image_embeddings = dict(
        zip(images, image_encoder.encode_images([image.content for image in images]), strict=True)
    )
    return [
        EmbeddedPost(
            phrases=[phrases[tag] for tag in tags],
            text=text,
            tag_image_embeddings=np.array([phrase_embeddings[phrases[tag]] for tag in tags]),
            tag_sentence_embeddings=np.array([sentence_embeddings[phrases[tag]] for tag in tags]),
            image_embedding=image_embeddings[post.image] if post.image else None,
            text_embedding=sentence_embeddings[text] if text else None,
            accounts=names,
            is_multilingual=is_multilingual,
        )
        for post, tags, text, names in zip(posts, tags_by_post, texts, accounts, strict=True)
    ]


def _detect_script(phrase: str) -> str:
    """Return the first word of the Unicode name of the first letter of `phrase` that is not ASCII."""
    letter = next((character for character in phrase if character.isalpha() and not character.isascii()), "a")
    return unicodedata.name(letter, "").partition(" ")[0]


def _list_accounts(post: Post) -> str:
    """Return the author's names and the mentioned usernames, including that of a retweet's prefix."""
    author_names = [post.metadata.get("name", ""), post.metadata.get("username", "")]
    names = [name[:MAX_NAME_CHARACTERS] for name in author_names if name]
    return " ".join([*names, *USERNAME_PATTERN.findall(post.text)])


def _extract_text(post: Post) -> str:
    """Return the caption without its hashtags, or "" if only punctuation remains."""
    text = strip_hashtags(post.text)
    return text if WORD_OR_SYMBOL_PATTERN.search(text) else ""
