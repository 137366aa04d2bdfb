algorithm: neat-cma
budget: 500000
scenarios: [slime]
