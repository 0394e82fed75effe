"""Parse the predictions of a system that is not a `Model`: a file of them, or a Python function."""

from dataclasses import dataclass
from typing import Any, Self

from harness.catalog import datasets
from harness.catalog.schema import Benchmark
from harness.errors import InputError
from harness.evaluation.folds import load_scored_examples
from harness.tasks import registry
from harness.tasks.base import ItemPrediction, Task


class InvalidValueError(ValueError):
    """A value is not a valid prediction. The message is the reason, for the caller to put in context."""


@dataclass(frozen=True)
class ValueParser:
    """Converts values of one benchmark's `output` to scored items.

    Attributes:
        classes: The sorted class names in all scored rows, so that a sample of rows has the same ones.
    """

    task: Task[Any]
    output: str
    classes: list[str]

    @classmethod
    def from_benchmark(cls, dataset: datasets.Dataset, benchmark: Benchmark) -> Self:
        """Return the parser for `benchmark`, which is one of those of `dataset`."""
        golds = (example.labels[benchmark.output] for example in load_scored_examples(dataset, benchmark))
        classes = sorted({gold for gold in golds if isinstance(gold, str)})
        return cls(registry.create_task(dataset.card.spec.task), benchmark.output, classes)

    def parse_value(self, gold: Any, value: Any) -> list[ItemPrediction]:
        """Return the items of one example. A `value` of None is an abstention.

        Raises:
            InvalidValueError: `value` is out of range, or has the wrong structure.
        """
        try:
            if value is None:
                return self.task.get_item_predictions(self.output, gold, {self.output: None})
            return self.task.parse_submitted_items(self.output, gold, value, self.classes)
        except (LookupError, TypeError, ValueError, AttributeError, InputError) as error:
            raise InvalidValueError(f"it lacks {error}" if isinstance(error, KeyError) else error) from error

    def create_sample_value(self, gold: Any) -> Any:
        """Return a valid value that does not reveal `gold`."""
        return self.task.create_sample_value(self.output, gold, self.classes)
