import re
import subprocess
import sys
from pathlib import Path

from neuroevo.search.parts.registry import PARTS
from neuroevo.storage.run_folder import RunFolder
from tests.support import ROOT, promised


def test_a_part_from_one_file_has_its_setting_and_statistics_and_is_resumed():
    subprocess.run([sys.executable, Path(__file__).with_name("noisy_sensors.py")], check=True, timeout=300)
    assert promised("stopped") == promised("whole") != promised("plain")
    errors = [row["value"] for row in RunFolder(Path("stopped")).statistics.read() if row["name"] == "sensor_error"]
    assert len(errors) == 8
    assert min(errors) > 0


def test_the_core_names_no_part():
    names = [part.__name__ for part in PARTS] + [part.name for part in PARTS]
    names += [key for part in PARTS for key in part.Keys.model_fields] + ["opponent", "AUTO"]
    for file in ("trainer", "selector", "task", "scenario_task"):
        source = (ROOT / f"neuroevo/search/{file}.py").read_text()
        assert [name for name in names if re.search(rf"\b{name}\b", source)] == [], file
