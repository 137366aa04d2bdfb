algorithm: neat-cma
budget: 5000000
scenarios: [intercept]
