# It needs: pip install "gymnasium[box2d]"
algorithm: neat-cma
budget: {steps: 3000000}
scenarios:
  lander: {use: "gym:LunarLander-v3", normalise: true}
