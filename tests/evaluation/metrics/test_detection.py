import numpy as np
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from harness.evaluation.metrics import get_metric
from harness.inputs.boxes import Box, get_coordinates
from harness.tasks.base import ItemPrediction

LABELS = "abc"
FACE = Box(0, 0, 9, 9, 0.5, "face").to_dict()
OTHER_FACE = Box(20, 20, 29, 29, 0.9, "face").to_dict()


def sample_boxes(seed):
    """Return the gold boxes of 30 images, and detections: jittered gold boxes and one random box."""
    rng = np.random.default_rng(seed)

    def sample_box():
        top_left = rng.uniform(0, 100, 2)
        bottom_right = top_left + rng.uniform(20, 50, 2)
        return Box(*top_left, *bottom_right, rng.random(), LABELS[rng.integers(3)]).to_dict()

    def jitter_box(box):
        return Box(*(get_coordinates(box) + rng.uniform(-8, 8, 4)), rng.random(), box["label"]).to_dict()

    references = []
    detections = []
    for _ in range(30):
        gold_boxes = [sample_box() for _ in range(rng.integers(4))]
        references.append(gold_boxes)
        detections.append([jitter_box(box) for box in gold_boxes * 2 if rng.random() < 0.6] + [sample_box()])
    return references, detections


def create_coco_dataset(boxes_by_image):
    annotations = []
    for image_id, boxes in enumerate(boxes_by_image):
        for box in boxes:
            annotations.append(
                {
                    "id": len(annotations) + 1,
                    "image_id": image_id,
                    "category_id": LABELS.index(box["label"]),
                    "score": box["score"],
                    "iscrowd": 0,
                    "bbox": [box["x1"], box["y1"], box["x2"] - box["x1"], box["y2"] - box["y1"]],
                    "area": 1,
                }
            )
    coco = COCO()
    coco.dataset = {
        "images": [{"id": image_id} for image_id in range(len(boxes_by_image))],
        "categories": [{"id": category_id} for category_id in range(len(LABELS))],
        "annotations": annotations,
    }
    coco.createIndex()
    return coco


@pytest.mark.parametrize("seed", range(5))
def test_map50_matches_pycocotools(compute_metric, seed):
    references, detections = sample_boxes(seed)
    evaluation = COCOeval(create_coco_dataset(references), create_coco_dataset(detections), "bbox")
    evaluation.evaluate()
    evaluation.accumulate()
    expected_by_class = evaluation.eval["precision"][0, :, :, 0, -1].mean(axis=0)
    assert compute_metric("map50", references, detections) == pytest.approx(expected_by_class.mean())

    metric = get_metric("map50")
    predictions = list(map(ItemPrediction, references, detections, strict=True))
    class_tables = metric.split_by_class(predictions, metric.build_table(references, detections))
    assert list(map(metric.score_table, class_tables.values())) == pytest.approx(expected_by_class)


def test_map50_ignores_detection_on_ignored_box(compute_metric):
    assert compute_metric("map50", [[FACE, OTHER_FACE | {"label": "ignored"}]], [[FACE, OTHER_FACE]]) == 1


def test_map50_penalizes_detection_in_empty_image(compute_metric):
    assert compute_metric("map50", [[FACE], []], [[FACE], [OTHER_FACE]]) == 0.5


def test_false_alarm_counts_only_images_without_gold_box(compute_metric):
    assert compute_metric("false_alarm", [[FACE], [], []], [[FACE], [FACE], []]) == 0.5


def test_specificity_is_fraction_of_empty_images_without_detection(compute_metric):
    assert compute_metric("specificity", [[], [], [], []], [[FACE], [], [], []]) == 0.75


@pytest.mark.parametrize(("score", "is_rejected"), [(0.53, False), (0.9, True)])
def test_compare_runs_allows_only_borderline_box_to_differ(create_stored_items, score, is_rejected):
    rerun_items = create_stored_items([{"decision": [FACE]}] * 20)
    stored_items = create_stored_items([{"decision": [FACE, OTHER_FACE | {"score": score}]}] * 20)
    assert bool(get_metric("map50").compare_runs(rerun_items, stored_items)) is is_rejected
