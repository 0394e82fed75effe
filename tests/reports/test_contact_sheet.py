import pytest

from harness.inputs.images import ImageInput
from harness.reports.contact_sheet import render_contact_sheet, split_name_assignments
from harness.tasks.faces.identities import IdentityClusters


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1=Ana, 3=Ben", ["1=Ana", "3=Ben"]),
        ("1=King, Jr.; #2: Lee, Ben,", ["1=King, Jr.", "#2: Lee, Ben"]),
        ("1=Ana, 2nd\n2=Ben", ["1=Ana, 2nd", "2=Ben"]),
        (" ", []),
    ],
)
def test_split_name_assignments_keeps_comma_inside_name(text, expected):
    assert split_name_assignments(text) == expected


def test_unreadable_files_are_not_counted_as_photos():
    images = [ImageInput(b"") for _ in range(3)]
    html = render_contact_sheet(IdentityClusters([], 0, 0), images, ["'notes.txt' is not an image."])
    assert "in 2 photos" in html
    assert "Skipped 1 file " in html
