"""Text normalization, which gives obfuscated and decorated variants of a text one spelling."""

import html
import unicodedata
from functools import cache

import emoji
import regex

from harness.inputs.hashtags import HASHTAG_PATTERN, URL_PATTERN
from harness.modeling.word_segmentation import segment_words
from harness.tasks.tweets.deobfuscation import (
    deobfuscate_token,
    deobfuscate_words,
    get_english_frequency,
    replace_homoglyphs,
)

MENTION_PATTERN = regex.compile(r"(?<![\w$])@\w+")
PARENTHESIZED_PATTERN = regex.compile(r"\([^()]{1,80}\)")
REPEATED_SYMBOL_PATTERN = regex.compile(r"(\p{So})\1+")
INVISIBLE_CHARACTER_PATTERN = regex.compile(r"[\p{Cf}\p{Default_Ignorable_Code_Point}]")
# The placeholder that datasets put for a link, and the retweet prefix.
PLACEHOLDER_PATTERN = regex.compile(r"\bURL\b|^RT\b")
CHARACTER_RUN_PATTERN = regex.compile(r"(\D)\1{2,}")
MENTION_RUN_PATTERN = regex.compile(r"(?:@user:? ){2,}")
EMOJI_CHARACTERS = frozenset(
    character for character in set("".join(emoji.EMOJI_DATA)) if not character.isascii()
)
SCRIPT_PATTERNS = {
    "hi": regex.compile(r"\p{Devanagari}"),
    "bn": regex.compile(r"\p{Bengali}"),
    "en": regex.compile("[a-z]"),
}
# A Latin-script text is English if at least this fraction of its words exceed this frequency.
MIN_ENGLISH_FRACTION = 0.55
MIN_ENGLISH_FREQUENCY = 1e-5


def normalize_text(text: str) -> str:
    """Return `text` in lowercase with single spaces, and with obfuscated words recovered.

    URLs are removed, mentions become `@user`, hashtags are segmented into words, and each emoji becomes its
    English name in parentheses.
    """
    text = URL_PATTERN.sub(" ", html.unescape(text))
    if not text.isascii():
        text = REPEATED_SYMBOL_PATTERN.sub(r"\1", text)
        if not EMOJI_CHARACTERS.isdisjoint(text):  # The search is slow, and most Indic text has no emoji.
            text = emoji.replace_emoji(text, _format_emoji_name)
        text = INVISIBLE_CHARACTER_PATTERN.sub("", text)
        text = replace_homoglyphs(unicodedata.normalize("NFKC", text))
    text = HASHTAG_PATTERN.sub(lambda match: f" {segment_words(match[1])} ", text)
    text = PLACEHOLDER_PATTERN.sub(" ", text).lower()
    text = MENTION_PATTERN.sub(_replace_mention, text)
    text = " ".join(deobfuscate_words(text).split())
    text = CHARACTER_RUN_PATTERN.sub(r"\1\1", text)
    return MENTION_RUN_PATTERN.sub("@user ", text)


def detect_language_group(text: str) -> str:
    """Return `en`, `hi` or `bn` by the normalized `text`'s main script, or `romanised` if not English."""
    group = max(SCRIPT_PATTERNS, key=lambda name: len(SCRIPT_PATTERNS[name].findall(text)))
    if group != "en":
        return group
    words = regex.findall(r"[a-z]{2,}", text)
    english_count = sum(get_english_frequency(word) > MIN_ENGLISH_FREQUENCY for word in words)
    return "romanised" if english_count < MIN_ENGLISH_FRACTION * len(words) else "en"


def remove_emoji_names(text: str) -> str:
    """Remove from the normalized `text` the English names that `normalize_text` gave its emoji."""
    if "(" not in text:
        return text
    return PARENTHESIZED_PATTERN.sub(lambda match: " " if match[0] in _get_emoji_names() else match[0], text)


@cache
def _get_emoji_names() -> frozenset[str]:
    names = {_format_emoji_name(symbol, data) for symbol, data in emoji.EMOJI_DATA.items()}
    # Most names have only ASCII letters, so normalization would change only their case.
    return frozenset(
        name.strip().lower() if regex.fullmatch("[A-Za-z ()]+", name) else normalize_text(name)
        for name in names
    )


def _format_emoji_name(_symbol: str, emoji_data: dict[str, str]) -> str:
    name = regex.sub(r"_[a-z-]+_skin_tone", "", emoji_data["en"].strip(":"))
    return f" ({name.replace('_', ' ')}) "


def _replace_mention(match: regex.Match[str]) -> str:
    # "@ss" and "@sshole" are leetspeak, not usernames.
    if match[0].startswith("@ss"):
        word = deobfuscate_token("4" + match[0][1:])
        if get_english_frequency(word):
            return word
    return "@user"
