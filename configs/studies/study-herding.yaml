# Scripted and evolved dogs on the three courses. For `neuroevo sweep`.
algorithm: neat-python
seeds: 3
generations: 30
population: 32
candidates: 1
scenarios:
  herding: {episodes: 8, validation_episodes: 32, test_episodes: 400}
neat: {weight_replace_rate: 0, bias_replace_rate: 0, bias_mutate_power: 0.08, target_species: 3}
comparators: [mutation]
sweep:
  controller: ["scripted:behind", "scripted:collect", mutation, neat]
  scenarios.herding.params.course: [1, 2, 3]
