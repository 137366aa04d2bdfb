# The article's methods on its own game: a table, backprop with no hidden layer, and its genetic algorithm.
algorithm: neat-python
seeds: 5
generations: 60
population: 100
candidates: 1
scenarios:
  intercept: {episodes: 192, validation_episodes: 2000, test_episodes: 10000}
neat: {weight_init_stdev: 0.2, weight_mutate_power: 0.05, weight_replace_rate: 0, bias_init_stdev: 0.05, bias_mutate_power: 0.02,
       bias_replace_rate: 0, enabled_mutate_rate: 0, conn_delete_prob: 0, target_species: 3}
comparators:
  article: {use: scripted, teacher: "scripted:article"}
  lookup: {teacher: "scripted:article"}
  backprop: {teacher: "scripted:article", layers: [], tolerance: 0.001}
  mutation: {spread: 0.2, power: 0.1}
