# What the player sees, and what it is rewarded for. For `neuroevo sweep`.
algorithm: neat-python
seeds: 5
generations: 50
scenarios:
  pong: {episodes: 16, test_episodes: 2000}
neat: {population_elitism: 0.2}
sweep:
  scenarios.pong.params.fitness: [score, article]
  scenarios.pong.params.inputs: [fair, article, leaky]
