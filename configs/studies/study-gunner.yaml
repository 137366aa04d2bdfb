# The five aiming rules and NEAT, against faster and faster ships. For `neuroevo sweep`.
algorithm: neat-python
seeds: 3
generations: 50
scenarios:
  gunner: {episodes: 8, test_episodes: 2000}
sweep:
  controller: ["scripted:direct", "scripted:one-second", "scripted:distance", "scripted:quadratic", "scripted:exact", neat]
  scenarios.gunner.params.max_ship_speed: [25, 50, 100, 200, 300, 400]
