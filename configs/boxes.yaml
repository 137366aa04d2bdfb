# HyperNEAT's own test. To try the champion on a finer field: neuroevo evaluate CHAMPION --set resolution=33
encoding: hyperneat
population: 100
generations: 200
target: {error: 0.1}
scenarios: [boxes]
