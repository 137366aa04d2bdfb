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
name: comparison
algorithm: neat
seeds: 1
comparators:
  scripted: {}
  mutation:
    layers: [2]
  cmaes:
    population: 5
  lookup:
    episodes: 2
    rows: 20
    rounds: 1
    size: 8
