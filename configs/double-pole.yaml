generations: 300
target: {steps: 100000}
scenarios: [double-pole]
