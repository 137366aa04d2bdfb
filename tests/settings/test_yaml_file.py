from pathlib import Path

import pytest

from neuroevo.config.experiment import prepare
from neuroevo.config.raw_config import read_config
from neuroevo.settings.yaml_file import dump_yaml, parse_yaml

CLEAN = """# Réglages
seed: 10
mode: specialists
scenarios:
  pong: {}
neat:
  conn_add_prob: 0.001
  crossover: false
"""
AS_TYPED = [
    CLEAN.encode("utf-8-sig"),
    CLEAN.replace("\n", "\r\n").encode(),
    CLEAN.replace("\n", "\r\n").encode("utf-16"),
    *(
        CLEAN.replace(*change).encode()
        for change in [
            ("0.001", "1e-3"),
            ("pong", "Pong"),
            ("10\n", "010\n"),
            ("false", "no"),
            ("specialists", "Specialists"),
            (" {}", ""),
            ("\n  pong: {}", " pong"),
            ("pong: {}", "- pong"),
            ("seed", "engine:\nseed"),
            ("seed", "---\nseed"),
        ]
    ),
]


@pytest.mark.parametrize("content", AS_TYPED)
def test_files_as_people_save_them_mean_the_same(content):
    path = Path("mes essais/é à.yaml")
    path.parent.mkdir()
    path.write_text(CLEAN)
    clean = prepare(read_config(path)).data
    path.write_bytes(content)
    assert prepare(read_config(path)).data == clean


def test_text_that_looks_like_something_else_survives_saving():
    data = {"names": ["1e3", "010", "no", "null", "=1+1", "a: b", "<<"], "numbers": [1e-7, 1e22, 10]}
    assert parse_yaml(dump_yaml(data), "") == data
