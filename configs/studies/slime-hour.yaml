# The start of the longest run on slime, with settings chosen by hand. reports/scripts/slime_hour.py goes on from here.
# A slime that waits at the net wins a rare point. With eight episodes and a lower speed, seed 1 was trapped there.
algorithm: {use: pgpe, layers: [20, 20], population: 512, radius: 3, max_speed: 0.15}
precision: single
budget: {steps: 2000000000}
candidates: 1
scenarios:
  slime: {normalise: true, episodes: 2, validation_episodes: 4000, test_episodes: 4000}
