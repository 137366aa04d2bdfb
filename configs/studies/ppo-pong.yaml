# A policy gradient against evolution on equal steps. For `neuroevo compare`.
algorithm: neat-cma
seeds: 3
budget: {steps: 40000000}
comparators: [ppo]
scenarios:
  pong: {validation_episodes: 100, test_episodes: 2000}
