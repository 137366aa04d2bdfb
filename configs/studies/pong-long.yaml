# A policy gradient against evolution on equal seconds of one core. For `neuroevo compare`.
algorithm: neat-cma
seeds: 3
budget: {seconds: 300}
engine: {workers: 1}
precision: single
comparators: [ppo]
scenarios:
  pong: {test_episodes: 4000}
