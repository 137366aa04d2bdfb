# How many hits does each further link buy?
algorithm: {use: nsga2, objectives: [hit, -links]}
generations: 600
scenarios:
  gunner: {params: {inputs: world}, episodes: 4}
neat: {weight_mutate_power: 0.1, bias_mutate_power: 0.05, conn_delete_prob: 0.2}
