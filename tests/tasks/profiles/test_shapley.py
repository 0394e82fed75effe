import numpy as np
import pytest

from harness.tasks.profiles.shapley import estimate_shapley_values


def test_interaction_is_split_equally():
    def predict(rows):
        first, second, third, _ = np.nan_to_num(rows).T
        return 1 + first * second + third

    prior, effects = estimate_shapley_values(predict, np.array([2.0, 3.0, -4.0, np.nan]))
    assert prior == 1
    assert effects == pytest.approx([3, 3, -4, 0])
