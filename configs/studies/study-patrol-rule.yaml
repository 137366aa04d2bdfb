# The two exponents of the relative rule. For `neuroevo sweep`.
scenarios:
  patrol: {params: {red_rule: relative}, test_episodes: 2000}
sweep:
  controller: ["scripted:relative"]
  scenarios.patrol.params.alpha: [0, 0.5, 1, 2]
  scenarios.patrol.params.r: [0.25, 0.5, 1, 2]
