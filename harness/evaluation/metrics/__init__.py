"""The metrics by name. Each module holds one family, a subclass of `Metric`."""

from harness.errors import HarnessError
from harness.evaluation.metrics.base import Metric
from harness.evaluation.metrics.classification import CLASSIFICATION_METRICS
from harness.evaluation.metrics.clustering import CLUSTERING_METRICS
from harness.evaluation.metrics.detection import DETECTION_METRICS
from harness.evaluation.metrics.objects import OBJECT_METRICS
from harness.evaluation.metrics.tags import TAG_METRICS
from harness.evaluation.metrics.text import TEXT_METRICS

__all__ = ["METRICS", "Metric", "get_metric"]

METRICS: dict[str, Metric] = {
    **CLASSIFICATION_METRICS,
    **DETECTION_METRICS,
    **CLUSTERING_METRICS,
    **TEXT_METRICS,
    **OBJECT_METRICS,
    **TAG_METRICS,
}


def get_metric(name: str) -> Metric:
    """Return a metric by its name.

    Raises:
        HarnessError: There is no such metric.
    """
    if name not in METRICS:
        raise HarnessError(f"There is no metric named '{name}'. Choose from {', '.join(METRICS)}.")
    return METRICS[name]
