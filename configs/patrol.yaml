algorithm: neat-cma
budget: 400000
scenarios: [patrol]
