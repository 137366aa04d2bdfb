"""How far exports are from the engine, what the pong champion scores in each, and a header's size on a Cortex-M0."""

import subprocess
import tempfile
from contextlib import chdir
from pathlib import Path

import numpy as np

import neuroevo
from benchmarks.commits import ROOT
from benchmarks.common import print_table
from neuroevo.networks.kinds.registry import KINDS
from tests.exports.champions import FORMATS, errors, evolved, export_all, pong_score, save_layers
from tests.exports.players import players

PONG = ROOT / "populations/pong.json"
STEPS = 200
SEEDS = 5
PONG_EPISODES = 30
ARM = ["-mcpu=cortex-m0", "-mthumb", "-Os", "-std=c99", "-ffunction-sections", "-fdata-sections"]
ARM_PROGRAM = """
#include "champion.h"
champion_state state;
void start(void) { champion_reset(&state); }
void act(const float *observation, float *action) { champion_step(&state, observation, action); }
"""


def _with_tanh(kind: str, precision: str, count: int = SEEDS + 1) -> list[Path]:
    """Champions of 30 generations on cartpole, with the default activation: NEAT's, and then one with layers."""
    searches = [{"seed": seed, "neat": {"node_add_prob": 0.3}} for seed in range(1, SEEDS + 1)]
    searches.append({"algorithm": {"use": "mutation", "layers": [16, 16]}})
    entry = {"episodes": 2, "validation_episodes": 4, "test_episodes": 1}
    config = {"scenarios": {"cartpole": entry}, "generations": 30, "population": 20, "page": False}
    config |= {"network": kind, "precision": precision}
    runs = [neuroevo.run(config | search, out=tempfile.mkdtemp(dir="."), workers=1) for search in searches[:count]]
    return [run.champions["cartpole"] for run in runs]


def _error_row(name: str, champions: list[Path], has_formulas: bool) -> list[str]:
    row = [name]
    for format in (*FORMATS, "tex"):
        if format == "tex" and not has_formulas:
            row.append("")
            continue
        with chdir(tempfile.mkdtemp(dir=".")):
            distances = np.concatenate([one.ravel() for one in errors(champions, format, STEPS)])
        row.append(f"{np.median(distances):.0e} / {distances.max():.0e}")
    return row


def export_errors() -> None:
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        rows = []
        for kind in KINDS:
            has_formulas = kind == "feed-forward"
            for precision in ("double", "single"):
                champions = [file.resolve() for file in _with_tanh(kind, precision)]
                rows.append(_error_row(f"{kind}, {precision}", champions, has_formulas))
        for kind in ("feed-forward", "recurrent"):
            champions = evolved(kind, folder, seeds=20)
            rows.append(_error_row(f"{kind}, all functions", champions, kind == "feed-forward"))
    title = f"The distance from the engine's actions over {STEPS} random observations: median / largest"
    print_table(title, ["champions", *FORMATS, "tex"], rows)


def export_scores() -> None:
    expected = np.array([pong_score(neuroevo.load(PONG), seed) for seed in range(PONG_EPISODES)])
    rows = [["the engine", f"{expected.mean():.2f} ± {expected.std(ddof=1) / PONG_EPISODES**0.5:.2f}", ""]]
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for format in FORMATS:
            with players(export_all([PONG], format)) as (export,):
                scores = np.array([pong_score(export, seed) for seed in range(PONG_EPISODES)])
            rows.append([format, f"{scores.mean():.2f}", str(np.sum(scores == expected))])
    print_table(f"The pong champion over {PONG_EPISODES} episodes", ["format", "fitness", "equal episodes"], rows)


def _sizes(file: str) -> tuple[int, int]:
    """The bytes of flash, and those of zeroed memory."""
    text, data, zeroed = subprocess.check_output(["arm-none-eabi-size", file], text=True).splitlines()[1].split()[:3]
    return int(text) + int(data), int(zeroed)


def _size_row(name: str, champion: Path | str, precision: str) -> list[object]:
    neuroevo.export(champion, out="champion.h", precision=precision)
    Path("arm.c").write_text(ARM_PROGRAM)
    subprocess.run(["arm-none-eabi-gcc", *ARM, "-fstack-usage", "-c", "arm.c"], check=True)
    linking = ["--specs=nano.specs", "-nostartfiles", "-Wl,--gc-sections,--entry=act,--undefined=start"]
    subprocess.run(["arm-none-eabi-gcc", *ARM, *linking, "arm.o", "-lm", "-o", "arm.elf"], check=True)
    code, state = _sizes("arm.o")
    # The compiler may or may not merge the step into its caller.
    frames = [line.split("\t") for line in Path("arm.su").read_text().splitlines()]
    frame = sum(int(size) for function, size, _ in frames if ":act" in function or ":champion_step" in function)
    links = neuroevo.load_genome(champion)[0].size()[1]
    return [name, f"{links:,}", precision, *(f"{int(size):,}" for size in (code, _sizes("arm.elf")[0], state, frame))]


def export_sizes() -> None:
    """Needs Debian's gcc-arm-none-eabi and libnewlib-arm-none-eabi."""
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        rows = [_size_row("pong", PONG, precision) for precision in ("single", "double")]
        for kind in list(KINDS)[1:]:
            rows.append(_size_row(f"cartpole, {kind}", _with_tanh(kind, "double", count=1)[0], "single"))
        rows.append(_size_row("layers of 20, 64, 64 and 4", save_layers([20, 64, 64, 4], "layers.json"), "single"))
    header = ["champion", "links", "precision", "code", "with libraries", "state", "stack"]
    print_table("Bytes on a Cortex-M0", header, rows)
