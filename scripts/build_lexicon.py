"""Build the Hindi and Bengali lexicon of `harness.modeling.word_translation`.

    sudo apt-get install dict-freedict-eng-hin
    python scripts/build_lexicon.py

The translation of a frequent word is its nearest English word in LaBSE's embedding space, with a bonus for
the votes of dictionaries and parallel corpora, for frequency and for a similar sound. Other words and phrases
have only the votes. docs/hashtags.md credits the sources. LaBSE is a download of 1.9 GB.
"""

import argparse
import csv
import gzip
import lzma
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import batched
from math import log10
from pathlib import Path

import numpy as np
import regex
from sklearn.feature_extraction.text import CountVectorizer

from harness.catalog.builders import BuildContext, read_lines
from harness.catalog.cards import Catalog
from harness.catalog.schema import Source
from harness.catalog.sources import fetch_source
from harness.modeling import word_translation
from harness.modeling.vectors import l2_normalize
from harness.modeling.word_segmentation import get_word_frequencies
from harness.modeling.word_translation import INDIC_WORD, MAX_PHRASE_WORDS, normalize_spelling
from harness.types import Array

type Vote = tuple[str, str, float]
"""A native phrase, an English phrase, and a weight."""
type Neighbors = dict[str, dict[str, float]]
"""By lexicon key, the cosine similarities of the nearest English words."""

FREEDICT_PATH = Path("/usr/share/dictd/freedict-eng-hin.dict.dz")
BENGALI_DICTIONARY = Source(
    repo="MinhasKamal/BengaliDictionary",
    commit="a617dafcf0f2d00561147d4df7397b8b6d8f432c",
    paths=["BengaliDictionary_17.txt", "BengaliDictionary_36.csv", "BengaliDictionary_93.csv"],
)
NATIVE_PATTERN = regex.compile(rf"{INDIC_WORD}(?: {INDIC_WORD}){{0,{MAX_PHRASE_WORDS - 1}}}")
ENGLISH_PATTERN = regex.compile("[a-z]+(?: [a-z]+)?")
MIN_COOCCURRENCES = 4
MIN_DICE_COEFFICIENT = 0.3
CORPUS_WEIGHT = 1.2
MAX_VOTE_WEIGHT = 2.0
MIN_ENGLISH_FREQUENCY = 3e-7
MIN_PHRASE_ENGLISH_FREQUENCY = 3e-6
MIN_NATIVE_FREQUENCY = 2e-7

LABSE = {
    "pretrained_model_name_or_path": "sentence-transformers/LaBSE",
    "revision": "836121a0533e5664b21c7aacc5d22951f2b8b25b",
}
VOCABULARY_SIZES = {"en": 30_000, "hi": 22_000, "bn": 30_000}
NEIGHBOR_COUNT = 15
BATCH_SIZE = 500
# Added to a cosine similarity: per vote, per factor of ten in English frequency, and for a similar sound.
# They were chosen on the training and validation tags of `hashtag-hi` and `hashtag-bn`.
VOTE_BONUS = 0.08
FREQUENCY_BONUS = 0.03
LOANWORD_BONUS = 0.05


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--freedict", type=Path, default=FREEDICT_PATH, help="the dictd file of eng-hin")
    args = parser.parse_args()
    english_words = list_frequent_words("en")
    native_words = list_frequent_words("hi") + list_frequent_words("bn")
    neighbors = find_neighbors(
        native_words, embed_words(native_words), english_words, embed_words(english_words)
    )
    write_lexicon(select_translations(collect_votes(args.freedict), neighbors))


def list_frequent_words(language: str) -> list[str]:
    """Return the most frequent words of `language` that are in its script."""
    pattern = regex.compile("[a-z]{2,}" if language == "en" else INDIC_WORD)
    return list(filter(pattern.fullmatch, get_word_frequencies(language)))[: VOCABULARY_SIZES[language]]


def embed_words(words: list[str]) -> Array:
    """Return LaBSE's unit vectors. A word is capitalized if it then has fewer tokens, as a name does."""
    import torch
    from transformers import AutoModel, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(**LABSE)
    model = AutoModel.from_pretrained(**LABSE)
    spellings = [
        min(word, word.capitalize(), key=lambda text: len(tokenizer.tokenize(text))) for word in words
    ]
    with torch.inference_mode():
        embeddings = [
            model(**tokenizer(list(batch), padding=True, return_tensors="pt")).pooler_output
            for batch in batched(spellings, BATCH_SIZE, strict=False)
        ]
    return l2_normalize(torch.cat(embeddings).numpy())


def find_neighbors(
    native_words: list[str], native_embeddings: Array, english_words: list[str], english_embeddings: Array
) -> Neighbors:
    """Return the nearest English words of each native word. Of two spellings, the first is kept."""
    neighbors: Neighbors = {}
    for start in range(0, len(native_words), BATCH_SIZE):
        similarities = native_embeddings[start : start + BATCH_SIZE] @ english_embeddings.T
        for word, row in zip(native_words[start : start + BATCH_SIZE], similarities, strict=True):
            indices = np.argpartition(-row, NEIGHBOR_COUNT)[:NEIGHBOR_COUNT]
            neighbors.setdefault(
                normalize_spelling(word), {english_words[index]: row[index] for index in indices}
            )
    return neighbors


def write_lexicon(translations: dict[str, str]) -> None:
    """Write a line for each English phrase, with its keys."""
    keys_by_english = defaultdict(list)
    for key, english in sorted(translations.items()):
        keys_by_english[english].append(key)
    lines = ["\t".join([english, *keys]) for english, keys in sorted(keys_by_english.items())]
    word_translation.LEXICON_PATH.write_bytes(lzma.compress("\n".join(lines).encode()))
    print(f"{len(translations):,} entries in {word_translation.LEXICON_PATH}")


def collect_votes(freedict_path: Path) -> Iterator[Vote]:
    """Yield the votes of every source."""
    yield from read_freedict(freedict_path)
    yield from read_bengali_dictionary(fetch_source(BENGALI_DICTIONARY))
    for english, native in read_pairs(fetch_card_source("gatitos", "gatitos") / "gatitos/en_hi.tsv"):
        yield from rank_translations(english, native)

    wikipedia = fetch_card_source("wikipedia-sentences", "wikipedia")
    for english, native in read_aligned_files(wikipedia, "dict", "bn"):
        yield from rank_translations(english, native)
    for language, source_name, file_name in (("hi", "hindi", "hin.txt"), ("bn", "bengali", "ben.txt")):
        yield from align_words(read_aligned_files(wikipedia, "training", language))
        yield from align_words(read_pairs(fetch_card_source("tatoeba", source_name) / file_name))


def select_translations(votes: Iterable[Vote], neighbors: Neighbors) -> dict[str, str]:
    """Return the best English phrase for each lexicon key."""
    vote_weights = sum_votes(votes)
    translations = {}
    for key in {*neighbors, *vote_weights}:
        similarities = neighbors.get(key, {})
        weights = vote_weights.get(key, {})
        min_similarity = min(similarities.values(), default=0)
        candidates = sorted({*similarities, *weights})
        loanword = word_translation.find_loanword(key) if len(candidates) > 1 else None
        scores = {
            english: similarities.get(english, min_similarity)
            + VOTE_BONUS * min(weights.get(english, 0), MAX_VOTE_WEIGHT)
            + FREQUENCY_BONUS * log10(estimate_frequency(english))
            + LOANWORD_BONUS * (english == loanword)
            for english in candidates
        }
        translations[key] = max(scores, key=scores.__getitem__)
    return translations


def sum_votes(votes: Iterable[Vote]) -> dict[str, dict[str, float]]:
    """Return, by lexicon key, the total weight of each translation. Rare words are left out."""
    native_words = {
        normalize_spelling(word)
        for language in ("hi", "bn")
        for word, frequency in get_word_frequencies(language).items()
        if frequency >= MIN_NATIVE_FREQUENCY
    }
    weights: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for native, english, weight in votes:
        min_frequency = MIN_PHRASE_ENGLISH_FREQUENCY if " " in native else MIN_ENGLISH_FREQUENCY
        if (
            NATIVE_PATTERN.fullmatch(native)
            and ENGLISH_PATTERN.fullmatch(english)
            and estimate_frequency(english) >= min_frequency
            and native_words.issuperset(map(normalize_spelling, native.split()))
        ):
            weights[normalize_spelling(native)][english] += weight
    return weights


@cache
def estimate_frequency(english: str) -> float:
    """Return the frequency of the rarest word of a phrase, divided by ten for each further word."""
    frequencies = [get_word_frequencies("en").get(word, 0) for word in english.split()]
    return min(frequencies) * 0.1 ** (len(frequencies) - 1)


def rank_translations(english: str, entry: str) -> Iterator[Vote]:
    """Yield a vote for each translation in a dictionary `entry`, weighted by its reciprocal rank."""
    entry = regex.sub(r"\(.*?\)|\[.*?\]|\{.*?\}", "", entry).replace("~", " ").replace(": ", "ঃ")
    for rank, native in enumerate(regex.split("[,;/]", entry), 1):
        yield native.strip(" .।"), english.strip().lower(), 1 / rank


def align_words(sentence_pairs: list[tuple[str, str]]) -> Iterator[Vote]:
    """Yield a vote for each pair of words that are each other's best match in (English, native) sentences."""
    # A sentence with several translations is one observation.
    english_by_native = {native: english for english, native in sentence_pairs}
    native_sentences, english_sentences = zip(*english_by_native.items(), strict=True)
    english_vectorizer = CountVectorizer(binary=True, token_pattern="[a-z]+")
    native_vectorizer = CountVectorizer(binary=True, analyzer=regex.compile(INDIC_WORD).findall)
    english_matrix = english_vectorizer.fit_transform(english_sentences)
    native_matrix = native_vectorizer.fit_transform(native_sentences)
    counts = (native_matrix.T @ english_matrix).tocoo()
    coefficients = (
        2 * counts.data / (native_matrix.sum(0).A1[counts.row] + english_matrix.sum(0).A1[counts.col])
    )
    is_kept = (counts.data >= MIN_COOCCURRENCES) & (coefficients >= MIN_DICE_COEFFICIENT)
    for word_indices in (counts.row, counts.col):
        best_coefficients = np.zeros(word_indices.max() + 1)
        np.maximum.at(best_coefficients, word_indices, coefficients)
        is_kept &= coefficients == best_coefficients[word_indices]
    yield from zip(
        native_vectorizer.get_feature_names_out()[counts.row[is_kept]],
        english_vectorizer.get_feature_names_out()[counts.col[is_kept]],
        CORPUS_WEIGHT * coefficients[is_kept],
        strict=True,
    )


def read_freedict(path: Path) -> Iterator[Vote]:
    """Read entries of a headword line, such as `cat /kat/ <N>`, and numbered senses."""
    headword = ""
    for line in gzip.decompress(path.read_bytes()).decode().splitlines():
        if sense := regex.match(r"(\d+)\. (.*)", line):
            for native, english, weight in rank_translations(headword, sense[2]):
                yield native, english, weight / int(sense[1])
        elif not line.startswith(" "):
            headword = line.partition(" /")[0]


def read_bengali_dictionary(directory: Path) -> Iterator[Vote]:
    """Read the files of `BENGALI_DICTIONARY`. A line of the text file is `|english|bengali`."""
    for name in BENGALI_DICTIONARY.paths:
        lines = read_lines(directory / name)
        rows = csv.reader(lines) if name.endswith(".csv") else (line.split("|")[1:] for line in lines)
        for row in rows:
            if len(row) > 1:
                yield from rank_translations(row[0], row[1])


def read_pairs(path: Path) -> list[tuple[str, str]]:
    """Read lines of an English text and its translation, separated by a tab."""
    return [(fields[0], fields[1]) for fields in (line.split("\t") for line in read_lines(path))]


def read_aligned_files(directory: Path, stem: str, language: str) -> list[tuple[str, str]]:
    """Read the (English, native) lines of one pair of files in the corpora of Post et al."""
    prefix = f"{language}-en/{stem}.{language}-en"
    english_lines, native_lines = (read_lines(directory / f"{prefix}.{code}") for code in ("en", language))
    return list(zip(english_lines, native_lines, strict=True))


def fetch_card_source(dataset_name: str, source_name: str) -> Path:
    """Return the checkout of a source that a built-in dataset card pins."""
    return BuildContext(Catalog().get_dataset_card(dataset_name)).fetch_source(source_name)


if __name__ == "__main__":
    main()
