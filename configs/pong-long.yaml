# Ten minutes on all cores. Single precision only makes it faster.
algorithm: neat-cma
budget: {seconds: 600}
precision: single
scenarios:
  pong: {test_episodes: 4000}
