# It never meets the baseline before its test. Two novices lose at once, so long rallies are rewarded as well as wins.
algorithm: {use: neat-cma, population: 32, hidden: 8, spread: 0.4, least_step: 0.1, grow: 0, prune: 0}
precision: single
budget: 600000
scenarios:
  slime: {opponent: self, params: {rally_reward: 30}, episodes: 8, validation_episodes: 192}
