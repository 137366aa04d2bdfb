# Good steering tables differ by a hit or two in a hundred, so selection needs many episodes.
generations: 150
scenarios:
  intercept: {episodes: 384, validation_episodes: 6000}
neat:
  # A turn is a fraction of a radian, and every sector needs its link.
  weight_init_stdev: 0.2
  weight_mutate_power: 0.05
  weight_replace_rate: 0
  bias_init_stdev: 0.05
  bias_mutate_power: 0.02
  bias_replace_rate: 0
  enabled_mutate_rate: 0
  conn_delete_prob: 0
  target_species: 3
