# Every method on the five games. Each game's settings won a grid of four on validation episodes: see reports/tuning.
seeds: 5
generations: 40
population: 100
candidates: 1
comparators: [scripted, constant, random, lookup, backprop, mutation, cmaes]
neat: {weight_replace_rate: 0, bias_replace_rate: 0, bias_mutate_power: 0.08, target_species: 3}
scenarios:
  pong:
    episodes: 16
    validation_episodes: 256
    test_episodes: 2000
  intercept:
    episodes: 256
    validation_episodes: 2000
    test_episodes: 10000
    neat: {weight_init_stdev: 0.2, bias_init_stdev: 0.05, bias_mutate_power: 0.02, enabled_mutate_rate: 0, conn_delete_prob: 0}
    comparators: {mutation: {spread: 0.2}}
  gunner:
    episodes: 8
    validation_episodes: 64
    test_episodes: 2000
  herding:
    population: 32
    episodes: 8
    validation_episodes: 32
    test_episodes: 400
    comparators: {lookup: {episodes: 64}, backprop: {episodes: 64}}
  patrol:
    population: 48
    episodes: 24
    validation_episodes: 200
    test_episodes: 2000
    comparators: {lookup: {episodes: 128}, backprop: {episodes: 128}}
