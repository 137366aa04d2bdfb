"""Do crossover and species help on XOR? One call gives a table and a figure for a paper."""

import neuroevo

vary = {"neat.crossover": [True, False], "neat.speciation": [True, False]}
sweep = neuroevo.sweep("xor", vary=vary, seeds=5, settings={"generations": 60})
for arm in sweep.arms:
    print(f"{arm.label}: {arm.successes} of 5 solved, at {arm.episodes_to_target or 0:,.0f} evaluations each")
print(f"{len(sweep.rows)} runs are in {sweep.folder}: see sweep.pdf and sweep.tex.")
