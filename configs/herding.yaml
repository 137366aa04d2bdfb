algorithm: neat-cma
budget: 20000
scenarios: [herding]
