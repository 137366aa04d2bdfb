# For another course, add: --set scenarios.herding.params.course=2
generations: 60
population: 80
scenarios:
  herding: {episodes: 8, validation_episodes: 64}
