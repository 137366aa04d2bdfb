# All five games on a small budget. Each game's own config goes further.
generations: 12
page: false   # Its five replays would take as long as the evolution.
population: 100
scenarios:
  pong: {episodes: 16, validation_episodes: 128, test_episodes: 400}
  intercept:
    neat: {weight_init_stdev: 0.2, weight_mutate_power: 0.05, bias_init_stdev: 0.05, bias_mutate_power: 0.02}
  gunner: {episodes: 8, validation_episodes: 64}
  herding: {population: 32, episodes: 8, validation_episodes: 32, test_episodes: 128}
  patrol: {population: 48, episodes: 16, validation_episodes: 96, test_episodes: 128}
neat: {target_species: 3, weight_replace_rate: 0, bias_replace_rate: 0}
