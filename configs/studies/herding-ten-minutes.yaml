# What evolution reaches on herding's third course in ten minutes on two cores.
algorithm: neat-cma
budget: {seconds: 600}
engine: {workers: 2}
scenarios:
  herding: {params: {course: 3, inputs: rear, feelers: 8}}
