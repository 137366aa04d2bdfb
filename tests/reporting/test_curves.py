import shutil

import pytest

import neuroevo
from tests.support import small


def labels_of(*runs, **options):
    """matplotlib's SVG keeps each piece of text in a comment."""
    return neuroevo.plot(runs, out="plot.svg", **options).read_text()


def test_a_plot_has_a_panel_per_scenario_and_strips_on_request(finished):
    plain, full = labels_of(finished.folder), labels_of(finished.folder, species=True, size=True)
    for label in ("pong", "intercept", "best", "mean", "± 1 s.d.", "champion, on validation", "follow"):
        assert f"<!-- {label} -->" in plain
    assert "species" in full
    assert "species" not in plain
    assert neuroevo.plot(finished.folder, out="a.PDF").read_bytes().startswith(b"%PDF")
    with pytest.raises(neuroevo.InputError, match=r"ends in .png, .svg, .pdf"):
        neuroevo.plot(finished.folder, out="plot.txt")


def test_seeds_become_a_mean_and_other_runs_are_overlaid_by_name(finished, caplog):
    neuroevo.run(small(), seed=2, out="second")
    neuroevo.run(small(), out="_$x^{$", settings={"scenarios.intercept.params.max_wind": 1})
    labels = labels_of(finished.folder, "second", "_$x^{$")
    assert "max_wind=12.0 (2 seeds)" in labels
    assert "mean ± 95% interval" in labels
    assert "<!-- max_wind=1.0 -->" in labels
    shutil.copytree("_$x^{$", "copy")
    assert "<!-- _$x^{$ -->" in labels_of("_$x^{$", "copy")
    assert "play intercept with different" in caplog.text
