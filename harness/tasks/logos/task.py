"""Parsing for the logo task."""

from collections.abc import Iterator
from pathlib import Path

from harness.inputs.readers.box_annotations import YAML_SUFFIXES, read_labelled_boxes
from harness.inputs.readers.coco import is_coco_file
from harness.inputs.rows import Row
from harness.tasks.boxes import BoxLabels, BoxTask, parse_box_labels


class LogoTask(BoxTask[BoxLabels]):
    """Logo detection, with a brand as each box's label."""

    def parse_labels(self, row: Row) -> BoxLabels:
        return parse_box_labels(row)

    def read_training_rows(self, path: Path) -> Iterator[Row]:
        """Read a table, a directory of annotated images, a COCO file or a YOLO dataset's YAML file."""
        is_annotated_dataset = (
            path.is_dir() or (path.suffix.lower() in YAML_SUFFIXES and path.is_file()) or is_coco_file(path)
        )
        return read_labelled_boxes(path) if is_annotated_dataset else self.read_rows(path)
