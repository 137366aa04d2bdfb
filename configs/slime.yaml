algorithm: {use: neat-cma, hidden: 8, prune: 1.5, starts: 1}
precision: single
budget: 600000
scenarios:
  slime: {validation_episodes: 1000}
