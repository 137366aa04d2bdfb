# A network without hidden nodes. It needs: pip install "gymnasium[box2d]"
algorithm: {use: neat-cma, population: 24, spread: 0.05, least_step: 0.025, hidden: 0, grow: 0, prune: 0}
population: 360   # Here this only sets how many networks are trained between two validations.
candidates: 1
budget: 8500
target: 300
scenarios:
  walker:
    use: "gym:BipedalWalker-v3"
    normalise: true
    episodes: 1
    validation_episodes: 16
    test_episodes: 50
    # Short episodes teach a gait cheaply. A fall costs 100, which would teach it to stand still, so at first it costs
    # less. Validation and test always have the full 1,600 steps and the true reward.
    stages:
      - params: {max_episode_steps: 200}
        wrappers: {use: "gymnasium.wrappers:ClipReward", min_reward: -1}
        until: {generation: 100}
      - params: {max_episode_steps: 400}
        wrappers: {use: "gymnasium.wrappers:ClipReward", min_reward: -10}
        until: {generation: 190}
      - {}
