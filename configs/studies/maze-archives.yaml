# cma-mae beside map-elites in the hard maze, by their archives. Run it with: neuroevo compare maze-archives
algorithm: {use: cma-mae, behaviour: {x: [0, 200], y: [0, 200]}, cells: 32}
comparators:
  map-elites: {behaviour: {x: [0, 200], y: [0, 200]}, cells: 32}
budget: 100000
seeds: 3
scenarios: [maze]
