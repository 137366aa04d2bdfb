# Without the velocities, a recurrent layer has to work them out from one step to the next.
network: recurrent
algorithm: {use: cmaes, layers: [3], spread: 0.5}
budget: 100000
target: {steps: 100000}
scenarios:
  double-pole: {params: {velocities: false}}
