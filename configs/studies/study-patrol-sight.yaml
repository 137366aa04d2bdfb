# Losses as Blue sees farther, against standard Reds. For `neuroevo sweep`.
scenarios:
  patrol: {test_episodes: 2000}
sweep:
  controller: ["scripted:standard", "scripted:relative"]
  scenarios.patrol.params.sensor_range: [10, 15, 20, 30, 40, 60]
