algorithm: neat-cma
precision: single
budget: 3000000
scenarios: [slime]
