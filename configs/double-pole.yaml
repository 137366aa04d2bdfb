# The task is symmetric and needs no hidden node, so the quickest search is small, has no biases, and restarts early.
algorithm: {use: neat-cma, population: 10, spread: 0.4, hidden: 0, grow: 0, prune: 0, biases: false, mirrored: false,
            patience: 12, starts: 1000}
generations: 1000
target: {steps: 100000}
scenarios: [double-pole]
