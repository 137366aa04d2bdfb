# Every method on the five games. Each game's settings won a small grid on validation episodes.
algorithm: neat-python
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
    neat: {weight_mutate_power: 0.05, survival_threshold: 0.15}
    comparators:
      mutation: {layers: [4], power: 0.5, spread: 1}
      cmaes: {layers: [4], spread: 0.2, population: 32}
      random: {layers: [4], spread: 2}
      backprop: {layers: [16], rounds: 0}
      lookup: {size: 16384, rounds: 2}
  intercept:
    episodes: 256
    validation_episodes: 2000
    test_episodes: 10000
    neat: {weight_init_stdev: 0.2, bias_init_stdev: 0.05, bias_mutate_power: 0.02, enabled_mutate_rate: 0, conn_delete_prob: 0,
            weight_mutate_power: 0.05, survival_threshold: 0.15}
    comparators:
      mutation: {layers: [], power: 0.5, spread: 0.3}
      cmaes: {layers: [], spread: 0.2, population: 32}
      random: {layers: [], spread: 2}
      backprop: {layers: [4], rounds: 2}
      lookup: {size: 1024, rounds: 0}
  gunner:
    episodes: 8
    validation_episodes: 64
    test_episodes: 2000
    neat: {weight_mutate_power: 0.05, survival_threshold: 0.3}
    comparators:
      mutation: {layers: [], power: 0.1, spread: 0.3}
      cmaes: {layers: [], spread: 0.2, population: 32}
      random: {layers: [], spread: 0.3}
      backprop: {layers: [4], rounds: 2}
      lookup: {size: 16384, rounds: 2}
  herding:
    population: 32
    episodes: 8
    validation_episodes: 32
    test_episodes: 400
    neat: {weight_mutate_power: 0.05, survival_threshold: 0.15}
    comparators:
      lookup: {episodes: 64, size: 1024, rounds: 2}
      backprop: {episodes: 64, layers: [16], rounds: 0}
      mutation: {layers: [], power: 0.5, spread: 1}
      cmaes: {layers: [], spread: 0.2, population: null}
      random: {layers: [4], spread: 0.3}
  patrol:
    population: 48
    episodes: 24
    validation_episodes: 200
    test_episodes: 2000
    neat: {weight_mutate_power: 0.05, survival_threshold: 0.3}
    comparators:
      lookup: {episodes: 128, size: 16384, rounds: 2}
      backprop: {episodes: 128, layers: [16], rounds: 2}
      mutation: {layers: [], power: 0.1, spread: 0.3}
      cmaes: {layers: [], spread: 0.2, population: null}
      random: {layers: [], spread: 0.3}
