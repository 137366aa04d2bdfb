# Without velocities it needs memory, and must then balance from 200 of 625 other starts too.
algorithm: {use: neat-cma, population: 12, spread: 0.5, hidden: 1, grow: 0, prune: 0, biases: false, mirrored: false,
            patience: 12, starts: 1000}
population: 60   # Here this only sets how many networks are trained between two validations.
candidates: 1
generations: 3000
target: {solved: 1}
network: recurrent
scenarios:
  double-pole: {params: {velocities: false, fitness: damping, start_angle: 4.0107}}
