"""The panel of a run's page, in a real browser."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

import neuroevo
from neuroevo.reporting import panel as panels
from neuroevo.reporting.pages import page
from neuroevo.reporting.tables import TextTable
from neuroevo.storage.saved_controller import read_controller
from tests.exports.champions import save_layers
from tests.exports.test_conversions import save_table
from tests.support import ROOT, SAMPLES

OLD = SAMPLES / "version-2"
PONG = ROOT / "populations/pong.json"
RECURRENT = OLD / "neat-recurrent-normalise/champions/cartpole.json"
MARKUP = "</script><b>bold"


def page_of(*champions):
    """A run's page with only these champions' sections filled in."""
    sections = []
    for saved in map(read_controller, map(Path, champions)):
        label = next(iter(saved.scenarios))
        sections.append({"problem": {"label": label}, "origin": {}, "panel": panels.panel(saved, label)})
    file = Path("page.html").resolve()
    file.write_text(page("run.html", scores=TextTable("", [], []), sections=sections))
    return file


def inputs_of(panel):
    return [float(box.input_value()) for box in panel.locator("[type=number]").all()]


def shown(panel):
    return list(map(float, panel.locator("output").all_inner_texts()))


def test_a_reader_moves_the_inputs_and_sees_nodes_and_actions_respond_offline(browser_page):
    classifier = save_table({"name": "size", "categories": ["s", MARKUP, "l"]}, 3, "table.json")
    large = save_layers([50, 40, 1], "large.json", scale=0.1)
    browser_page.context.set_offline(True)
    browser_page.goto(page_of(PONG, RECURRENT, classifier, large, OLD / "table/champions/dataset.json").as_uri())
    expect(browser_page.locator(".steps")).to_have_text(["step 1"] * 5)
    pong, recurrent, table, wide, with_text = browser_page.locator(".panel").all()

    colours = "circles => circles.map(circle => getComputedStyle(circle).fill)"
    before = pong.locator("circle").evaluate_all(colours)
    pong.locator("[type=range]").last.fill("0.25")
    pong.locator("[type=number]").first.fill("-1.5")
    assert inputs_of(pong) == [-1.5, 0, 0, 0, 0, 0.25]
    assert shown(pong) == pytest.approx(neuroevo.load(PONG)(inputs_of(pong)), rel=1e-3)
    assert pong.locator("circle").evaluate_all(colours)[6:] != before[6:]

    engine = neuroevo.load(RECURRENT)
    first = engine(inputs_of(recurrent))
    recurrent.get_by_text("Step", exact=True).click()
    assert shown(recurrent) == pytest.approx(engine(inputs_of(recurrent)), rel=1e-3)
    recurrent.get_by_text("Reset").click()
    assert shown(recurrent) == pytest.approx(first, rel=1e-3)
    recurrent.get_by_text("Run", exact=True).click()
    expect(recurrent.locator(".steps")).not_to_have_text("step 1")

    mass, gas = inputs_of(table)
    assert table.locator("output").first.inner_text() == neuroevo.load(classifier).predict({"mass": mass, "gas": gas})
    assert f"P({MARKUP})" in table.locator("label span").all_inner_texts()
    assert browser_page.locator("b").count() == 0

    assert (wide.locator("circle").count(), wide.locator("polyline").count()) == (91, 0)
    assert "the network's own inputs" in with_text.inner_text()
    browser_page.set_viewport_size({"width": 400, "height": 800})
    assert browser_page.evaluate("document.documentElement.scrollWidth") <= 400


def test_a_champion_that_is_too_large_gets_a_note(monkeypatch):
    monkeypatch.setattr(panels, "MOST_LINKS", 3)
    text = page_of(PONG).read_text()
    assert "too large to try" in text
    assert "data:text/javascript" not in text
