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
seeds: 2
name: comparison
comparators:
  scripted: {}
  constant: {}
  random: {}
  mutation:
    layers: [2]
  cmaes:
    population: 5
