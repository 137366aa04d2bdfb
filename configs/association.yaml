# Each episode has answers of its own, so the network must learn while it plays.
network: plastic
budget: 500000
scenarios: [association]
