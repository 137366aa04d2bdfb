generations: 4
population: 10
page: false
checkpoints:
  keep: 1
keep_best: 2
scenarios:
  intercept:
    episodes: 4
    validation_episodes: 16
    test_episodes: 8
neat:
  node_add_prob: 0.5
  conn_add_prob: 0.8
name: tuning
algorithm: neat
tune:
  neat.weight_mutate_power:
    low: 0.05
    high: 1.0
  neat.node_add_prob: [0.1, 0.6]
