# It needs: pip install "gymnasium[box2d]"
algorithm: neat-cma
budget: {steps: 10000000}
scenarios:
  walker:
    use: "gym:BipedalWalker-v3"
    normalise: true
    test_episodes: 50
    # Short episodes teach a gait cheaply. A fall costs 100, which would teach it to stand still, so at first it costs
    # less. Validation and test always have the full 1,600 steps and the true reward.
    stages:
      - params: {max_episode_steps: 200}
        wrappers: {use: "gymnasium.wrappers:ClipReward", min_reward: -1}
        until: {generation: 100}
      - params: {max_episode_steps: 400}
        wrappers: {use: "gymnasium.wrappers:ClipReward", min_reward: -10}
        until: {generation: 600}
      - {}
