import os
import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from threadpoolctl import threadpool_limits

import neuroevo
from neuroevo.api import running
from neuroevo.engine import engine
from tests.cluster import Cluster
from tests.support import program, small

settings.register_profile(
    "quick", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")
FINAL_PLOT = running._final_plot


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True, scope="session")
def _without_waiting_for_the_disk():
    """No test cuts the power, and a killed process loses nothing that it has written."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "fsync", lambda _: None)
        yield


@pytest.fixture(autouse=True, scope="session")
def _one_thread_unless_asked():
    """The tests' own processes fill the cores, and further threads would only wait for each other."""
    start = engine.start_backend

    def start_backend(name, settings):
        if name == "threads" and settings.workers == "auto":
            settings = settings.model_copy(update={"workers": 1})
        return start(name, settings)

    with pytest.MonkeyPatch.context() as patch, threadpool_limits(1):
        patch.setattr(engine, "start_backend", start_backend)
        for variable in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"):  # For libraries that are loaded later.
            patch.setenv(variable, "1")
        yield


@pytest.fixture(autouse=True, scope="session")
def _pages_only_where_asked():
    """Drawing one takes longer than most tests' runs do. Commands in a process of their own still write it."""
    write = running._write_page

    def if_asked(held, *arguments):
        return write(held, *arguments) if "page" in held.experiment.config.model_fields_set else None

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(running, "_write_page", if_asked)
        yield


@pytest.fixture(autouse=True, scope="session")
def _final_plots_only_where_asked():
    """Likewise for the plot that ends a run."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(running, "_final_plot", lambda folder: folder.path)
        yield


@pytest.fixture(autouse=True, scope="session")
def _short_replays_in_reports():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("neuroevo.reporting.comparison.REPLAY_PICTURES", 2)
        yield


@pytest.fixture
def with_final_plot(monkeypatch):
    monkeypatch.setattr(running, "_final_plot", FINAL_PLOT)


@pytest.fixture
def without_report(monkeypatch):
    """For tests of a comparison that look only at its numbers."""
    monkeypatch.setattr("neuroevo.reporting.comparison.write_report", lambda *_: None)


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """A short run of pong and intercept. Tests that change it work on a copy."""
    home = tmp_path_factory.mktemp("finished")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(home)
        patch.setattr(running, "_final_plot", FINAL_PLOT)
        return neuroevo.run(small(checkpoints={"keep": "all"}), out=home / "run")


@pytest.fixture
def run(finished):
    """A copy of the finished run's folder, for a test to change."""
    return Path(shutil.copytree(finished.folder, "copy"))


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    cluster = Cluster(tmp_path_factory.mktemp("cluster"))
    try:
        cluster.add_workers(2, 2)
        yield cluster
    finally:
        cluster.stop()


@pytest.fixture
def browser_page():
    """An empty page in Chromium. An error in any script of it fails the test."""
    from playwright.sync_api import sync_playwright

    faults = []
    with sync_playwright() as playwright:
        flags = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]
        page = playwright.chromium.launch(executable_path=program("chromium"), args=flags).new_page()
        page.on("pageerror", lambda error: faults.append(error))
        yield page
    assert not faults
