import pytest
from matplotlib.figure import Figure

from neuroevo.reporting.figures import house_style
from neuroevo.reporting.seed_plots import spending_axis


@pytest.mark.parametrize(
    ("unit", "span", "wanted"),
    [("seconds", (0.05, 20), {"0.1", "1", "10"}), ("steps", (50, 2000), {"100"})],
)
def test_an_axis_of_spending_is_labelled_in_plain_numbers(unit, span, wanted):
    with house_style():
        figure = Figure()
        axes = figure.add_subplot(xscale="log", xlim=span)
        spending_axis(axes, unit)
        figure.draw_without_rendering()
    labels = {label.get_text() for label in axes.get_xticklabels(which="both")}
    assert wanted <= labels
    assert not any("$" in label for label in labels)
