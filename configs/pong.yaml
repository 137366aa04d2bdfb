generations: 100
scenarios:
  pong: {episodes: 32, validation_episodes: 1000}
