"""Runs the README's and the docs' examples, in order, on a smaller budget.

An `sh` block holds commands. A block that starts with a file's name in a comment is saved under it, and any other
`python` block is run. `console` and `py` blocks need a display or a cluster, and `make` is how these tests are run.
"""

import inspect
import re
import runpy
import shlex
import shutil
from copy import deepcopy
from dataclasses import is_dataclass, replace
from pathlib import Path

import pytest

from docs import docstrings, reference
from neuroevo.compat import comparator_task
from neuroevo.config.raw_config import RawConfig
from tests.support import ROOT, invoke

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def runnable(page):
    return [
        (language, text)
        for language, text in BLOCK.findall(page.read_text())
        if language in ("sh", "python", "yaml", "ini")
    ]


@pytest.fixture
def small_budget(monkeypatch, with_final_plot):
    validated = RawConfig.validated

    def shrunk(raw):
        validated(raw)
        if raw.source == "Search":
            return validated(raw)
        data = deepcopy(raw.data)
        data |= {
            "population": 6,
            "generations": min(data.get("generations", 4), 30),
            "seeds": min(data.get("seeds", 2), 2),
        }
        data["generations"] = min(data["generations"], 4 if "gym:" in str(data["scenarios"]) else 30)
        if data.get("budget"):
            data["budget"] = min(data["budget"], 400)
        if "cma-mae" in str(data.get("algorithm")):  # Its own generations would not fit that budget.
            data["algorithm"] |= {"population": 8}
        for entry in data["scenarios"].values():
            entry |= {"episodes": 2, "validation_episodes": 2, "test_episodes": 4, "population": None}
            if entry["use"] in ("herding", "patrol"):
                data["generations"] = 2
        return validated(replace(raw, data=data))

    monkeypatch.setattr(RawConfig, "validated", shrunk)
    demonstrate = comparator_task.demonstrate
    monkeypatch.setattr(
        comparator_task, "demonstrate", lambda *given: demonstrate(*given[:3], given[3][:2], 50, given[5])
    )
    monkeypatch.setattr("neuroevo.reporting.replay.PICTURES_PER_SECOND", 2)


@pytest.mark.parametrize("page", list(filter(runnable, PAGES)), ids=lambda page: page.name)
def test_the_examples_run(page, small_budget, monkeypatch):
    shutil.copytree(
        ROOT / "populations",
        "populations",
        ignore=lambda _, names: [name for name in names if not name.endswith(".json")],
    )
    shutil.copytree(ROOT / "configs", "configs")
    monkeypatch.syspath_prepend(Path.cwd())
    for language, text in runnable(page):
        if named := re.match(r"# (\S+)\n", text):
            Path(named[1]).write_text(text)
        elif language == "python":
            Path("example.py").write_text(text)
            runpy.run_path(str(Path("example.py").resolve()), run_name="__main__")
        else:
            for line in re.findall(r"^neuroevo (.*)", text, re.MULTILINE):
                arguments, _, target = line.partition(" > ")
                result = invoke(*shlex.split(arguments, comments=True))
                assert result.exit_code == 0, line
                assert result.stdout
                if target:
                    Path(target).write_text(result.stdout)


def test_the_readmes_python_prints_what_it_shows(capsys):
    code, shown = re.search(r"(?s)```python\n(.*?)```\s*```text\n(.*?)```", PAGES[0].read_text()).groups()
    exec(code, {})
    assert capsys.readouterr().out == shown


@pytest.mark.parametrize(("name", "thing"), docstrings.public().items(), ids=docstrings.public())
def test_every_argument_and_field_is_explained(name, thing):
    is_record = is_dataclass(thing) or hasattr(thing, "_fields")
    parts = inspect.signature(thing).parameters if inspect.isfunction(thing) or is_record else ()
    assert thing.__doc__
    assert [part for part in parts if not part.startswith("_") and f" {part}: " not in thing.__doc__] == []


def test_the_example_scenario_is_short():
    assert runnable(ROOT / "docs/own-scenarios.md")[0][1].count("\n") < 60


@pytest.mark.parametrize("page", reference.tables())
def test_the_tables_of_settings_are_current(page):
    assert (ROOT / "docs" / page).read_text() == reference.current(page), "run `make docs`"


@pytest.mark.parametrize(
    "page",
    [*PAGES, *ROOT.glob("reports/README.md"), *sorted(ROOT.glob("reports/*/README.md"))],
    ids=lambda page: str(page.relative_to(ROOT)),
)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", page.read_text())
    assert [file for file, _ in links if not (page.parent / file).exists()] == []
    assert [link for link in links if link[1] and link[1] not in anchors(page.parent / (link[0] or page.name))] == []


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", BLOCK.sub("", page.read_text()))
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
