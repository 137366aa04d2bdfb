# Novelty search in the hard maze. To see plain fitness fail, add: --set algorithm=neat
algorithm: {use: novelty, behaviour: [x, y]}
budget: 250000
target: {solved: 1}
scenarios: [maze]
