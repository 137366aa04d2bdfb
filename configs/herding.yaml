algorithm: {use: neat-cma, population: 16, prune: 1, starts: 1}
budget: 20000
candidates: 1
scenarios:
  herding: {episodes: 8, validation_episodes: 64}
