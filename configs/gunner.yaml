algorithm: neat-cma
budget: 100000
scenarios: [gunner]
