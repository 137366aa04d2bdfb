# The fittest robot for each place in which one can end.
algorithm: {use: map-elites, behaviour: {x: [0, 200], y: [0, 200]}, cells: 32}
budget: 100000
scenarios: [maze]
