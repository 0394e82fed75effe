"""Translate Hindi and Bengali into English word by word, for encoders that are most accurate in English.

A word is looked up in a lexicon, then without an inflectional suffix, then by its sound, which finds
loanwords and names. `scripts/build_lexicon.py` builds the lexicon and lists its sources.
"""

import lzma
import unicodedata
from collections import defaultdict
from difflib import SequenceMatcher
from functools import cache, lru_cache
from itertools import islice
from math import log10
from pathlib import Path

import regex
from anyascii import anyascii

from harness.modeling.word_segmentation import get_word_frequencies, segment_words
from harness.utils.preemption import yield_control

LEXICON_PATH = Path(__file__).with_name("word_translation.tsv.xz")
INDIC_LETTER = r"(?:(?=[\p{L}\p{M}])[\p{Devanagari}\p{Bengali}])"
INDIC_WORD = rf"{INDIC_LETTER}(?:{INDIC_LETTER}|[\u200c\u200d])*"
INDIC_PHRASE_PATTERN = regex.compile(rf"{INDIC_WORD}(?:[ _]{INDIC_WORD})*")
MAX_PHRASE_WORDS = 3
MAX_WORD_CHARACTERS = 30

# Joiners and the nukta are optional, a Hindi candrabindu is often typed as an anusvara, and the long and
# short vowels of Bengali sound the same.
SPELLING_VARIANTS = str.maketrans("\u0901\u09c0\u09c2", "\u0902\u09bf\u09c1", "\u200c\u200d\u093c\u09bc")
# Bengali writes the inherent vowel with or without this sign.
OPTIONAL_VOWEL_SIGN = "\u09cb"
# Each suffix, and the endings that may replace it in the lexicon's form of the word.
SUFFIXES = {
    **dict.fromkeys(("ियों", "ियां"), ("ी", "ि")),
    **dict.fromkeys(("ओं", "एं", "ें", "ों", "े", "ी", "ो"), ("", "ा", "ना")),
    **dict.fromkeys(("গুলো", "গুলি", "দের", "ের", "েরা", "রা", "টি", "টা", "কে", "তে", "র", "ে", "য"), ("",)),
}
MIN_STEM_CHARACTERS = 2

PHONETIC_VOCABULARY_SIZE = 40_000
MIN_PHONETIC_SIMILARITY = 0.8
# A word that is ten times as frequent may have this much less phonetic similarity.
FREQUENCY_BONUS = 0.04
# Rewrites that give an English spelling and a romanization of its sound the same letters, in order.
ENGLISH_SOUND_RULES = (
    ("[ts]ion", "san"), ("ture", "char"), ("igh", "ai"), ("gh", ""), ("^kn", "n"), ("^ps", "s"), ("^wr", "r"),
    ("t?ch(?![rl])", "C"), ("c(?=[eiy])", "s"), ("ck?|q", "k"), ("C", "c"), ("x", "ks"), ("d?ge$", "j"),
    ("ee|ea|ie|y$", "i"), ("oo|ew", "u"), ("(?<=[ao])w", "u"), ("(?<=..[b-df-hj-np-tv-z])e(?=s?$)", ""),
)  # fmt: skip
SHARED_SOUND_RULES = (("ph", "f"), ("(?<=[bcdgjkprstw])h", ""), ("[vw]", "b"), ("z", "j"), (r"(.)\1", r"\1"))
NATIVE_SOUND_RULES = (
    ("ং", "ng"),
    ("ं(?=[पफबभ])", "m"),
    ("ं", "n"),
    ("্যা", "া"),
    ("ও(?=য)", "w"),
    ("ভ", "v"),
    ("ॉ", "ो"),
)


def translate_words(text: str) -> str:
    """Return `text` with its Hindi and Bengali words in English. A word without a translation is kept."""
    return INDIC_PHRASE_PATTERN.sub(lambda match: _translate_phrase(match[0]), text)


def normalize_spelling(phrase: str) -> str:
    """Return the lexicon's key for `phrase`, which has no spaces, so that it also matches a hashtag."""
    decomposed_phrase = unicodedata.normalize("NFD", phrase.replace(" ", "")).translate(SPELLING_VARIANTS)
    return unicodedata.normalize("NFC", decomposed_phrase)


def find_loanword(word: str) -> str | None:
    """Return the English word or name that sounds most like the native `word`, if any is similar enough."""
    romanization = anyascii(_apply_rules(word, NATIVE_SOUND_RULES)).lower()
    sounds = _apply_rules(regex.sub("[^a-z]", "", romanization), SHARED_SOUND_RULES)
    frequencies = get_word_frequencies("en")
    scores = {
        candidate: similarity + FREQUENCY_BONUS * log10(frequencies[candidate])
        for candidate, candidate_sounds in _build_phonetic_index().get(_get_consonants(sounds), ())
        if (similarity := SequenceMatcher(None, sounds, candidate_sounds).ratio()) >= MIN_PHONETIC_SIMILARITY
    }
    return max(scores, key=scores.__getitem__, default=None)


def _translate_phrase(phrase: str) -> str:
    """Translate the longest run of words that the lexicon has, from left to right."""
    words = regex.split("[ _]", phrase)
    translations = []
    start = 0
    while start < len(words):
        yield_control()
        for length in range(MAX_PHRASE_WORDS, 1, -1):
            if translation := _load_lexicon().get(normalize_spelling("".join(words[start : start + length]))):
                break
        else:
            length = 1
            translation = _translate_word(words[start])
        translations.append(translation)
        start += length
    return " ".join(translations)


def _translate_word(word: str) -> str:
    """Translate `word` whole, or else as a compound if each part has a translation."""
    if len(word) > MAX_WORD_CHARACTERS:
        return word
    if translation := _find_translation(normalize_spelling(word)):
        return translation
    parts = [normalize_spelling(part) for part in segment_words(word).split()]
    translations = [_find_translation(part) or "" for part in parts]
    return " ".join(translations) if translations and all(translations) else word


@lru_cache(maxsize=10_000)
def _find_translation(word: str) -> str | None:
    lexicon = _load_lexicon()
    lemmas = (
        word.removesuffix(suffix) + ending
        for suffix, endings in SUFFIXES.items()
        if word.endswith(suffix) and len(word) - len(suffix) >= MIN_STEM_CHARACTERS
        for ending in endings
    )
    keys = (word, word.replace(OPTIONAL_VOWEL_SIGN, "", 1), *lemmas)
    return next(filter(None, map(lexicon.get, keys)), None) or find_loanword(word)


@cache
def _load_lexicon() -> dict[str, str]:
    """Return the English translation of each key. A line is an English phrase, followed by its keys."""
    lines = lzma.decompress(LEXICON_PATH.read_bytes()).decode().splitlines()
    return {key: english for english, *keys in (line.split("\t") for line in lines) for key in keys}


@cache
def _build_phonetic_index() -> dict[str, list[tuple[str, str]]]:
    """Return the frequent English words and their sounds, by the consonants of those sounds."""
    frequent_words = islice(get_word_frequencies("en"), PHONETIC_VOCABULARY_SIZE)
    words = [word for word in frequent_words if regex.fullmatch("[a-z]{3,}", word)]
    # One pass of each rule over all the words is many times as fast as a pass per word.
    sounds = _apply_rules("\n".join(words), ENGLISH_SOUND_RULES + SHARED_SOUND_RULES)
    index = defaultdict(list)
    for word, word_sounds, consonants in zip(
        words, sounds.split("\n"), _get_consonants(sounds).split("\n"), strict=True
    ):
        index[consonants].append((word, word_sounds))
    return index


def _apply_rules(text: str, rules: tuple[tuple[str, str], ...]) -> str:
    for pattern, replacement in rules:
        text = regex.sub(pattern, replacement, text, flags=regex.MULTILINE)
    return text


def _get_consonants(sounds: str) -> str:
    """Return `sounds` without vowels, and with one letter for consonants that spelling confuses."""
    return regex.sub("[aeiouyh]", "", sounds).replace("j", "s")
