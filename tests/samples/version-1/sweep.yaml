generations: 4
population: 12
checkpoints:
  keep: 1
neat:
  node_add_prob: 0.5
  conn_add_prob: 0.8
scenarios:
  intercept:
    episodes: 2
    validation_episodes: 8
    test_episodes: 16
seeds: 1
name: sweep
sweep:
  controller: [neat, random, 'scripted:article']
  neat.elitism: [0, 2]
