# Casualties are noisy: small steps and mild selection average the noise over generations.
generations: 140
population: 64
candidates: 1
scenarios:
  patrol: {episodes: 32, validation_episodes: 768}
neat:
  weight_mutate_power: 0.1
  weight_replace_rate: 0
  bias_mutate_power: 0.05
  bias_replace_rate: 0
  survival_threshold: 0.3
  target_species: 3
