# The article's 3-5-10-2 network on its 219,960 rows, beside its teacher. For `neuroevo compare`.
algorithm: neat-python
seeds: 1
generations: 30
population: 32
candidates: 1
scenarios:
  herding: {params: {inputs: article}, episodes: 8, validation_episodes: 32, test_episodes: 400}
comparators:
  behind: {use: scripted, teacher: "scripted:behind"}
  backprop: {teacher: "scripted:behind", dataset: article, layers: [5, 10], epochs: 400}
