from types import SimpleNamespace

from PIL import Image

TEXT = "The library opens at nine on weekdays"


def test_build_screenshots_labels_each_image_with_its_words(build_rows, source_root, monkeypatch):
    source_root.mkdir(parents=True, exist_ok=True)
    Image.new("RGB", (8, 8), "red").save(source_root / "photo.jpg")
    splits = {"train": {"text": [TEXT, "short", "এই লেখাটি ল্যাটিন হরফে লেখা নয়"], "image": ["photo.jpg"]}}
    monkeypatch.setattr(
        "harness.catalog.builders.screenshots.load_dataset", lambda card: SimpleNamespace(splits=splits)
    )

    rows = build_rows("harmless-screenshots", {}, image_count=8)

    assert len({(source_root / row["image"]).read_bytes() for row in rows}) == 8
    assert all(TEXT in row["picture_text"] and row["picture_text"].isascii() for row in rows)
    assert {(row["split"], row["derogatory"]) for row in rows} == {("train", False)}
