# One genome for all five games. To make them share inputs and outputs, add: --set slots=shared
mode: generalist
slots: separate
generations: 150
population: 96
candidates: 1
scenarios:
  # A network can score twice as high as Pong's script, which would drown the other games.
  pong: {episodes: 32, weight: 0.4}
  intercept: {episodes: 64, validation_episodes: 500}
  gunner: {episodes: 8, validation_episodes: 64}
  herding: {episodes: 8, validation_episodes: 64}
  patrol: {episodes: 16, validation_episodes: 200, weight: 1.5}
neat:
  # Each child changes a little in each game, so that a gain in one is not lost in another.
  weight_init_stdev: 0.5
  weight_mutate_rate: 0.25
  weight_mutate_power: 0.25
  weight_replace_rate: 0.003
  bias_init_stdev: 0.15
  bias_mutate_rate: 0.25
  bias_mutate_power: 0.08
  bias_replace_rate: 0
  enabled_mutate_rate: 0
  survival_threshold: 0.25
  target_species: 2
