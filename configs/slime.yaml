# It beats the baseline after about a tenth of this budget. Small steps would leave it at a draw, so they have a floor.
algorithm: {use: neat-cma, population: 32, hidden: 8, spread: 0.4, least_step: 0.1, grow: 0, prune: 0}
precision: single
budget: 3000000
scenarios:
  slime: {validation_episodes: 1000}
