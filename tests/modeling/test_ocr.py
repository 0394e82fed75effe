import subprocess

import pytest
from PIL import Image, ImageDraw, ImageFont

from harness.inputs.images import ImageInput
from harness.modeling import ocr, ocr_combined, rapidocr_stages
from harness.modeling.ocr_types import OcrResult
from harness.runtime.context import RuntimeContext

pytestmark = pytest.mark.backbone


def recognize_image(image):
    [result] = ocr.recognize_images([ImageInput(image)], RuntimeContext())
    return result


def recognize_text(source):
    return ocr.join_words(recognize_image(source).words)


def load_font(script):
    path = subprocess.check_output(["fc-match", "-f", "%{file}", f"Noto Sans {script}"], text=True)
    return ImageFont.truetype(path, 44)


def render_runs(*runs):
    """Return an image of one line that consists of (script, text) runs."""
    image = Image.new("RGB", (640, 120), "white")
    x = 20
    for script, text in runs:
        font = load_font(script)
        ImageDraw.Draw(image).text((x, 75), text, "black", font, anchor="ls")
        x += font.getlength(text) + 14
    return image


@pytest.mark.parametrize("line", ["The library opens at nine", "आज मौसम बहुत सुहाना है", "আজ আমার জন্মদিন"])
@pytest.mark.parametrize("colors", [{}, {"text_color": "white", "background_color": "navy"}])
def test_default_engine_recognizes_each_script(render_text_image, line, colors):
    assert recognize_text(render_text_image(line, **colors)) == line


def test_default_engine_recognizes_mixed_scripts(render_text_image):
    image = render_text_image("Good morning to you", "भारत एक बड़ा देश है")
    assert recognize_text(image).startswith("Good morning to you भारत एक")


def test_default_engine_restores_spaces_without_splitting_names(render_text_image):
    assert recognize_text(render_text_image("NOBODYWANTSTHIS ZELENSKY")) == "NOBODY WANTS THIS ZELENSKY"


def test_rapidocr_runs_in_float32():
    engine = rapidocr_stages._load_rapidocr()
    for model in (engine._load_det_model(), engine._load_rec_model()):
        compiled_model = model.session.session.get_compiled_model()
        assert compiled_model.get_property("INFERENCE_PRECISION_HINT").get_type_name() == "f32"


def test_tesseract_engine_recognizes_skewed_page(render_text_image):
    lines = ("The library opens at nine", "and closes again at five")
    page = render_text_image(*lines).rotate(11, expand=True, fillcolor="white")
    [words] = ocr.recognize_words([ImageInput(page)], RuntimeContext(), "tesseract")
    assert ocr.join_words(words) == " ".join(lines)
    assert all(0.5 < word.confidence <= 1 for word in words)


@pytest.mark.parametrize(
    ("script", "line"), [("Devanagari", "आज मौसम बहुत सुहाना है"), ("Bengali", "আজ আমার জন্মদিন")]
)
def test_default_engine_recognizes_outlined_text_on_photo(cat_path, script, line):
    image = Image.open(cat_path).convert("RGB").resize((480, 240))
    ImageDraw.Draw(image).text(
        (20, 150), line, "white", load_font(script), stroke_width=2, stroke_fill="black"
    )
    result = recognize_image(image)
    assert ocr.join_words(result.words) == line
    assert result.unreadable_line_count == 0


@pytest.mark.parametrize("angle", [90, 180, 270])
def test_default_engine_reads_rotated_lines_in_order(render_text_image, angle):
    lines = ("The library opens at nine", "आज मौसम बहुत सुहाना है")
    assert recognize_text(render_text_image(*lines).rotate(angle, expand=True)) == " ".join(lines)


def test_default_engine_recognizes_two_scripts_in_one_line():
    image = render_runs(("Devanagari", "यह किताब बहुत"), ("", "interesting"), ("Devanagari", "है"))
    assert recognize_text(image) == "यह किताब बहुत interesting है"


def test_default_engine_counts_line_in_unsupported_script_as_unreadable():
    assert recognize_image(render_runs(("Tamil", "இன்று வானிலை நன்றாக"))) == OcrResult([], 1)


def test_default_engine_runs_only_the_detector_on_photo(cat_path, monkeypatch):
    monkeypatch.setattr(ocr_combined, "analyze_line", pytest.fail)
    assert recognize_image(cat_path) == OcrResult([])


def test_default_engine_separates_watermark_from_bengali_text(render_text_image):
    image = render_text_image("example.com", "আজ আমার জন্মদিন")
    result = recognize_image(image)
    assert ocr.join_words(result.words) == "আজ আমার জন্মদিন"
    assert ocr.join_words(result.watermark_words) == "example.com"


@pytest.mark.parametrize(("score", "expected"), [(0.55, 0), (0.8, 1)])
def test_unread_box_counts_only_with_high_detection_score(score, expected):
    [line] = rapidocr_stages.detect_lines(render_runs(("Tamil", "இன்று நன்றாக")))
    result = ocr_combined.recognize_lines([line._replace(score=score)], "fast")
    assert result.unreadable_line_count == expected
