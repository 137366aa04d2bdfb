algorithm: neat-cma
budget: 1500000
scenarios: [pong]
