generations: 100
scenarios:
  gunner: {episodes: 16}
