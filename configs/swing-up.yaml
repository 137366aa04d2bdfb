algorithm: neat-cma
budget: 500000
scenarios:
  swing-up: {test_episodes: 10000}
