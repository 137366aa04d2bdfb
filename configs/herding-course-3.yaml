# The course that no known controller pens. Feelers show the dog the fences around the flock.
generations: 150
population: 96
candidates: 1
scenarios:
  herding: {params: {course: 3, feelers: 8}, episodes: 8, validation_episodes: 48}
neat: {weight_init_stdev: 0.5, weight_mutate_rate: 0.4, weight_mutate_power: 0.2, target_species: 5}
