"""The archive on a run's page, in a real browser."""

import shlex
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

import neuroevo
from neuroevo.networks.genes import repeated
from neuroevo.reporting.archive_map import archive_maps
from neuroevo.reporting.pages import page
from neuroevo.reporting.tables import TextTable
from neuroevo.storage.archive import ArchiveFile, read_archive
from neuroevo.storage.run_folder import RunFolder
from tests.support import SAMPLES, invoke

MARKUP = "</script><b>bold"


def position_of(canvas, x, y):
    """Where on the canvas these shares of the two axes lie."""
    scale = canvas.bounding_box()["width"] / 640
    return {"x": (80 + 480 * x) * scale, "y": (490 - 480 * y) * scale}


def open_page_of(browser_page, **changes):
    """A page with only an archive: a stored one's first member, many times over, with these fields."""
    stored = read_archive(SAMPLES / "version-2/map-elites-single/archives/intercept.npz")
    count = len(changes["fitness"])
    fields = {key: value for key, value in vars(stored).items() if key != "path"}
    fields |= {"genes": repeated(stored.genes.between(0, 1), count), "keys": np.arange(count), **changes}
    folder = RunFolder(Path("made"))
    folder.archive("game").parent.mkdir(parents=True, exist_ok=True)
    folder.archive("game").write_bytes(ArchiveFile(lambda: fields).content())
    file = Path("page.html").resolve()
    file.write_text(page("run.html", scores=TextTable("", [], []), archives=archive_maps(folder, playable=True)))
    browser_page.goto(file.as_uri())
    return browser_page.locator("canvas"), browser_page.locator(".chosen")


def test_a_reader_finds_any_member_and_its_commands_work(browser_page, monkeypatch):
    for slow, nothing in (("_curves_image", b""), ("_network_image", b""), ("_replay", {})):
        monkeypatch.setattr(f"neuroevo.reporting.pages.{slow}", lambda *_, nothing=nothing: nothing)
    algorithm = {"use": "cma-mae", "behaviour": {"x": [0, 200], "y": [0, 200]}, "cells": 10, "emitters": 2}
    config = {"scenarios": ["maze"], "algorithm": algorithm, "generations": 5, "page": True}
    run = neuroevo.run(config, out="my maze's run")
    browser_page.goto((run.folder / "report.html").resolve().as_uri())
    canvas = browser_page.locator(".archive canvas")
    member = neuroevo.archive(run.folder)[3]
    centre = [(member.values[name] // 20 + 0.5) / 10 for name in "xy"]

    canvas.hover(position=position_of(canvas, *centre))
    expect(browser_page.locator(".pointed")).to_contain_text(f"Member 3: fitness {member.fitness:.4g}")
    canvas.click(position=position_of(canvas, *centre))
    lines = browser_page.locator(".commands").inner_text().split("\n\n")
    evaluate, replay, export = (shlex.split(line)[1:] for line in lines)
    assert evaluate == ["evaluate", member.controller]
    assert replay == ["replay", member.controller, "--out", "member-3.gif"]
    assert neuroevo.evaluate(evaluate[1]).metrics["x"].mean == pytest.approx(member.values["x"])
    assert (invoke(*export).exit_code, Path("member_3.py").exists()) == (0, True)

    # Ten thousand cells, of which the last is empty.
    cells = np.arange(9999)
    values = np.column_stack([cells % 100, cells // 100]) + 0.9999999
    grid = {"kind": "grid", "cells": 100, "fitness": -np.abs(cells - 5000.0), "ranges": [(0, 100)] * 2}
    canvas, chosen = open_page_of(browser_page, **grid, names=["a", MARKUP], values=values)
    expect(chosen).to_have_text("Member 5000")
    canvas.click(position=position_of(canvas, 0.375, 0.815))
    expect(chosen).to_have_text("Member 8137")
    canvas.press("ArrowUp")
    canvas.press("ArrowLeft")
    expect(chosen).to_have_text("Member 8236")
    box = browser_page.get_by_label(MARKUP, exact=True)
    box.fill("7.1")
    box.press("Enter")
    expect(chosen).to_have_text("Member 736")
    canvas.hover(position=position_of(canvas, 0.995, 0.995))
    expect(browser_page.locator(".pointed")).to_have_text("No member here.")
    assert browser_page.locator("b").count() == 0

    # Dots, of which the second hides behind the third on the first two axes.
    values = np.array([[0, 0, 0], [1, 1, 0], [1, 1, 1.0]])
    dots = {"kind": "behaviours", "cells": 0, "fitness": np.array([3.0, 1, 2]), "ranges": []}
    canvas, chosen = open_page_of(browser_page, **dots, names=list("abc"), values=values)
    canvas.click(position=position_of(canvas, 0.95, 0.95))
    expect(chosen).to_have_text("Member 2")
    browser_page.get_by_label("c", exact=True).fill("0")
    browser_page.keyboard.press("Enter")
    expect(chosen).to_have_text("Member 1")
