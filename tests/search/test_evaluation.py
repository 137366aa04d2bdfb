import pytest
from scipy import stats

from neuroevo.search.evaluation import USUAL_STUDENT_95, student_95


@pytest.mark.parametrize("count", [2, 37, *USUAL_STUDENT_95])
def test_students_quantile_is_scipys(count):
    assert student_95(count) == pytest.approx(stats.t.ppf(0.975, count - 1), rel=1e-12)
