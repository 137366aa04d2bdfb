"""The manual's pictures."""

import shutil
import tempfile

import neuroevo

RUNS = {"maze": "maze-map-elites", "front": "gunner-front"}


def make() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for name, config in RUNS.items():
            run = neuroevo.run(config, out=f"{scratch}/{name}", settings={"page": False})
            neuroevo.plot(run.folder, out=f"docs/{name}.png")
        vary = {"neat.crossover": [True, False], "neat.speciation": [True, False]}
        shutil.copy(
            neuroevo.sweep("xor", vary=vary, seeds=5, out=f"{scratch}/sweep").folder / "sweep.png", "docs/ablation.png"
        )
