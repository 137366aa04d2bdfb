# It never meets the baseline before its test. Two novices lose at once, so long rallies are rewarded as well as wins.
algorithm: {use: neat-cma, population: 64, hidden: 8, grow: 0, prune: 0, least_step: 0.06}
precision: single
budget: 1000000
scenarios:
  slime: {opponent: self, params: {rally_reward: 30}, episodes: 8, validation_episodes: 192}
