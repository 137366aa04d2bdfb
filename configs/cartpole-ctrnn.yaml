# A continuous-time recurrent network, whose nodes' time constants evolve. One action lasts 0.02 seconds.
target: {steps: 500}
scenarios: [cartpole]
network: {use: ctrnn, time_step: 0.02}
