# It needs: pip install "gymnasium[mujoco]"
algorithm: neat-cma
budget: {steps: 3000000}
scenarios:
  hopper:
    use: "gym:Hopper-v5"
    normalise: true
    test_episodes: 50
    # The reward for staying upright teaches it to stand still, so training starts without it (Mania et al. 2018).
    # Validation and test always have it.
    stages: [{params: {healthy_reward: 0}, until: {generation: 100}}, {}]
