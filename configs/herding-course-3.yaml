# Fences split the flock here, so the dog watches the rearmost group, and feels for the fences around it.
algorithm: neat-cma
budget: 60000
scenarios:
  herding: {params: {course: 3, inputs: rear, feelers: 8}}
