algorithm: neat-cma
budget: 60000
scenarios: [herding]
