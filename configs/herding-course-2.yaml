algorithm: {use: neat-cma, population: 16, spread: 0.1, hidden: 4, grow: 2, prune: 1}
budget: 20000
target: {penned: 0.995}
candidates: 1
scenarios:
  herding: {params: {course: 2, inputs: rear, feelers: 8}, episodes: 8, validation_episodes: 64}
