"""Prints every benchmark's table, or those that are named: python -m benchmarks [NAME...]"""

import sys

from benchmarks import (
    aggregates,
    dense,
    exports,
    gym_twins,
    kinds,
    own_problems,
    ppo,
    quality_diversity,
    release,
    scale,
    speed,
    starting,
    tables,
    verdicts,
)

BENCHMARKS = (
    dense.jax,
    dense.avx2,
    kinds.recurrent_layers,
    kinds.plastic,
    kinds.association,
    kinds.solving,
    release.release,
    speed.evaluation,
    speed.generations,
    speed.target,
    speed.workers,
    speed.speciation,
    scale.population,
    scale.length,
    starting.starting,
    scale.startup,
    gym_twins.twins,
    own_problems.compiled_games,
    own_problems.gymnasium,
    ppo.ppo_games,
    ppo.ppo_peer,
    tables.made_up_tables,
    tables.bundled_tables,
    quality_diversity.quality_diversity,
    exports.export_errors,
    exports.export_scores,
    exports.export_sizes,
    verdicts.false_winners,
    verdicts.power,
    verdicts.seeds_to_tell,
    aggregates.coverage,
    aggregates.overall_winners,
)

if __name__ == "__main__":
    by_name = {benchmark.__name__: benchmark for benchmark in BENCHMARKS}
    for name in sys.argv[1:] or by_name:
        by_name[name]()
