"""The default OCR engine, which chooses the orientation, the script and the recognizer of each line."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image

from harness.modeling import rapidocr_stages, tesseract
from harness.modeling.ocr_lines import LineAnalysis, analyze_line
from harness.modeling.ocr_types import OcrResult, OcrWord, compute_mean_confidence, count_expected_characters
from harness.modeling.ocr_watermarks import INDIC_LETTER_PATTERN, find_watermarks
from harness.modeling.rapidocr_stages import DetectedLine
from harness.types import Array, Precision
from harness.utils.preemption import iter_preemptible

# The other lines of an image count as this many columns in a line's vote on its script and orientation.
PRIOR_COLUMNS = 8
# The less probable orientation of a line is tried if its probability is at least this.
MIN_ORIENTATION_PROBABILITY = 0.3

# RapidOCR reads a line first below the first Indic fraction. If it fails, Tesseract does above the second.
MAX_LATIN_LINE_INDIC_FRACTION = 0.85
MIN_INDIC_LINE_INDIC_FRACTION = 0.3
# A line contains a script if this many columns have at least this probability of it.
MIN_SCRIPT_COLUMNS = 3
MIN_SCRIPT_PROBABILITY = 0.8

# RapidOCR's confidence on a line in an unsupported script or orientation is mostly below this.
LATIN_CONFIDENCE_THRESHOLD = 0.93
MIN_INDIC_WORD_CONFIDENCE = 0.4
MIN_INDIC_LINE_CONFIDENCE = 0.5
MIN_MIXED_LINE_CONFIDENCE = 0.75

# A line is unreadable if it yields fewer expected characters than this per column of text.
MIN_CHARACTERS_PER_COLUMN = 0.12
# Shorter or smaller boxes are mostly logos and textures, and are not counted as unreadable.
MIN_UNREADABLE_COLUMNS = 16
MIN_UNREADABLE_HEIGHT = 20
# Below this detection score, a box of fewer columns is mostly a railing, a row of windows or a pattern.
MIN_TEXT_DETECTION_SCORE = 0.65
MAX_TEXTURE_COLUMNS = 60


class _OrientedLine(NamedTuple):
    """A detected line in one of its two orientations."""

    crop: Image.Image
    analysis: LineAnalysis
    is_flipped: bool


def recognize_lines(lines: Sequence[DetectedLine], precision: Precision) -> OcrResult:
    """Read the detected `lines` of one image, and order them by the image's dominant orientation."""
    unflipped_lines = [
        _OrientedLine(line.crop, analyze_line(line.crop, precision), is_flipped=False) for line in lines
    ]
    flip_probabilities = _estimate_flip_probabilities(lines, [line.analysis for line in unflipped_lines])
    oriented_lines = [
        _flip_line(line, precision) if probability > 0.5 else line
        for line, probability in zip(unflipped_lines, flip_probabilities, strict=True)
    ]
    words_per_line = _read_lines(oriented_lines)

    retry_lines = {
        index: _flip_line(oriented_lines[index], precision)
        for index, probability in enumerate(flip_probabilities)
        if _should_retry_flipped(oriented_lines[index], words_per_line[index], probability)
    }
    for index, words in zip(retry_lines, _read_lines(list(retry_lines.values())), strict=True):
        previous_line = oriented_lines[index]
        previous_words = words_per_line[index]
        is_upright = previous_line.is_flipped and not lines[index].is_vertical
        # Most text is upright, so that reading of an unreadable line need not be confident.
        is_plausible = _is_confident(words) or (is_upright and _is_unreadable(previous_line, previous_words))
        if is_plausible and count_expected_characters(words) > count_expected_characters(previous_words):
            oriented_lines[index] = retry_lines[index]
            words_per_line[index] = words

    characters_by_rotation: Counter[int] = Counter({0: 0})
    for line, oriented_line, words in zip(lines, oriented_lines, words_per_line, strict=True):
        quarter_turns = line.is_vertical + 2 * oriented_line.is_flipped
        characters_by_rotation[quarter_turns] += round(count_expected_characters(words))
    [(quarter_turns, _)] = characters_by_rotation.most_common(1)
    indices = rapidocr_stages.sort_reading_order(lines, quarter_turns)
    is_watermark = find_watermarks(words_per_line, [line.crop.height for line in lines])
    return OcrResult(
        [word for index in indices if not is_watermark[index] for word in words_per_line[index]],
        sum(
            _is_unreadable(oriented_line, words) and not _is_texture(line, oriented_line.analysis)
            for line, oriented_line, words in zip(lines, oriented_lines, words_per_line, strict=True)
        ),
        [word for index in indices if is_watermark[index] for word in words_per_line[index]],
    )


def _estimate_flip_probabilities(
    lines: Sequence[DetectedLine], analyses: Sequence[LineAnalysis]
) -> list[float]:
    """Return the probability that each crop is upside down. The lines on the same axis are its prior."""
    upside_down_columns = np.array([analysis.upside_down_columns for analysis in analyses])
    text_columns = np.array([analysis.text_columns for analysis in analyses])
    axes = np.array([line.is_vertical for line in lines], int)
    priors = np.bincount(axes, upside_down_columns) / np.maximum(1, np.bincount(axes, text_columns))
    probabilities = (upside_down_columns + PRIOR_COLUMNS * priors[axes]) / (text_columns + PRIOR_COLUMNS)
    return [float(probability) for probability in probabilities]


def _flip_line(line: _OrientedLine, precision: Precision) -> _OrientedLine:
    crop = line.crop.transpose(Image.Transpose.ROTATE_180)
    return _OrientedLine(crop, analyze_line(crop, precision), not line.is_flipped)


def _should_retry_flipped(line: _OrientedLine, words: Sequence[OcrWord], flip_probability: float) -> bool:
    is_ambiguous = min(flip_probability, 1 - flip_probability) >= MIN_ORIENTATION_PROBABILITY
    return not _is_confident(words) and (is_ambiguous or _is_unreadable(line, words))


def _read_lines(lines: Sequence[_OrientedLine]) -> list[list[OcrWord]]:
    """Return the words of each line, from RapidOCR or from Tesseract."""
    latin_words: dict[int, list[OcrWord]] = {}
    indices_by_languages = defaultdict(list)
    image_columns = sum((line.analysis.script_probabilities.sum(axis=1) for line in lines), np.zeros(3))
    script_prior = PRIOR_COLUMNS * image_columns[1:] / max(1, image_columns[1:].sum())

    for index, line in iter_preemptible(enumerate(lines)):
        latin, devanagari, bengali = line.analysis.script_probabilities
        indic_fraction = (devanagari + bengali).sum() / max(1, line.analysis.text_columns)
        if indic_fraction < MAX_LATIN_LINE_INDIC_FRACTION:
            latin_words[index] = rapidocr_stages.recognize_line(line.crop)
        is_undecided = not _is_confident(latin_words.get(index, []))
        if _contains_script(devanagari + bengali) or (
            is_undecided and indic_fraction > MIN_INDIC_LINE_INDIC_FRACTION
        ):
            hindi_columns, bengali_columns = script_prior + np.array([devanagari.sum(), bengali.sum()])
            language = "hin" if hindi_columns > bengali_columns else "ben"
            indices_by_languages[(language, "eng") if _contains_script(latin) else (language,)].append(index)

    indic_words = {}
    for languages, indices in indices_by_languages.items():
        binarized_lines = [lines[index].analysis.binarized for index in indices]
        for index, words in zip(indices, tesseract.recognize_lines(binarized_lines, languages), strict=True):
            indic_words[index] = words
    return [
        _select_words(line, latin_words.get(index), indic_words.get(index, []))
        for index, line in iter_preemptible(enumerate(lines))
    ]


def _select_words(
    line: _OrientedLine, latin_words: list[OcrWord] | None, indic_words: list[OcrWord]
) -> list[OcrWord]:
    """Choose between the recognizers' results. `latin_words` is None if RapidOCR has not read the line."""
    kept_words = [word for word in indic_words if word.confidence >= MIN_INDIC_WORD_CONFIDENCE]
    has_indic_letters = any(INDIC_LETTER_PATTERN.search(word.text) for word in kept_words)
    is_plausible = compute_mean_confidence(indic_words) >= MIN_INDIC_LINE_CONFIDENCE
    if latin_words is not None:
        if _is_confident(latin_words):
            # RapidOCR skips the Indic words of a mixed line without a loss of confidence.
            is_plausible = compute_mean_confidence(indic_words) >= MIN_MIXED_LINE_CONFIDENCE
        return kept_words if has_indic_letters and is_plausible else latin_words
    if has_indic_letters and is_plausible:
        return kept_words
    # The line network assigns every script that it does not know, such as Chinese, to one that it does.
    latin_words = rapidocr_stages.recognize_line(line.crop)
    return latin_words if _is_confident(latin_words) else kept_words


def _contains_script(column_probabilities: Array) -> bool:
    return bool((column_probabilities >= MIN_SCRIPT_PROBABILITY).sum() >= MIN_SCRIPT_COLUMNS)


def _is_confident(words: Sequence[OcrWord]) -> bool:
    return compute_mean_confidence(words) >= LATIN_CONFIDENCE_THRESHOLD


def _is_texture(line: DetectedLine, analysis: LineAnalysis) -> bool:
    column_count = analysis.script_probabilities.shape[1]
    return line.score < MIN_TEXT_DETECTION_SCORE and column_count <= MAX_TEXTURE_COLUMNS


def _is_unreadable(line: _OrientedLine, words: Sequence[OcrWord]) -> bool:
    # The line network finds no text in a line that is blurred beyond recognition, but the detector does.
    text_columns = max(line.analysis.text_columns, line.analysis.script_probabilities.shape[1] / 2)
    if text_columns < MIN_UNREADABLE_COLUMNS or line.crop.height < MIN_UNREADABLE_HEIGHT:
        return False
    return count_expected_characters(words) < MIN_CHARACTERS_PER_COLUMN * text_columns
