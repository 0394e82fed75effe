import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.reports.waterfall import build_waterfall

LOG_ODDS = st.floats(-20, 20)


@given(LOG_ODDS, st.lists(LOG_ODDS, max_size=6))
def test_displayed_values_add_up_and_stay_on_axis(prior, effects):
    *bars, total_bar = build_waterfall(prior, [("source", effect) for effect in effects])
    assert sum(bar.value for bar in bars) == pytest.approx(total_bar.value, abs=1e-9)
    assert total_bar.value == pytest.approx(prior + sum(effects), abs=0.051)
    assert all(bar.left >= -1e-9 and bar.left + bar.width <= 100 + 1e-9 for bar in bars)
