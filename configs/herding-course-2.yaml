algorithm: neat-cma
budget: 20000
scenarios:
  herding: {params: {course: 2, inputs: rear, feelers: 8}}
