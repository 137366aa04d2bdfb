# What evolution alone reaches on pong in ten minutes on two cores.
algorithm: neat-cma
budget: {seconds: 600}
engine: {workers: 2}
precision: single
scenarios:
  pong: {test_episodes: 4000}
