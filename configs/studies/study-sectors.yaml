# How few sectors will do, as the wind rises? For `neuroevo sweep`.
scenarios:
  intercept: {test_episodes: 10000}
sweep:
  controller: ["scripted:table"]
  scenarios.intercept.params.sectors: [3, 5, 9, 17]
  scenarios.intercept.params.max_wind: [0, 4, 8, 12]
