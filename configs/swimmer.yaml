# It needs: pip install "gymnasium[mujoco]"
algorithm: neat-cma
budget: {steps: 1000000}
scenarios:
  swimmer: {use: "gym:Swimmer-v5", normalise: true, test_episodes: 30}
