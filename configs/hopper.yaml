# A network without hidden nodes. It needs: pip install "gymnasium[mujoco]"
algorithm: {use: neat-cma, population: 24, spread: 0.03, hidden: 0, grow: 0, prune: 0, starts: 1}
population: 240   # Here this only sets how many networks are trained between two validations.
candidates: 1
budget: 8000
target: 2800
scenarios:
  hopper:
    use: "gym:Hopper-v5"
    normalise: true
    episodes: 1
    validation_episodes: 10
    test_episodes: 50
    # The reward for staying upright teaches it to stand still, so training starts without it (Mania et al. 2018).
    # Validation and test always have it.
    stages: [{params: {healthy_reward: 0}, until: {generation: 150}}, {}]
