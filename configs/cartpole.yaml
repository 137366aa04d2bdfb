target: {steps: 500}
scenarios: [cartpole]
