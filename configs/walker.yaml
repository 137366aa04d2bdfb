# A network without hidden nodes. It needs: pip install "gymnasium[box2d]"
algorithm: {use: neat-cma, population: 24, spread: 0.03, hidden: 0, grow: 0, prune: 0, starts: 1}
population: 240   # Here this only sets how many networks are trained between two validations.
candidates: 1
budget: 7000
target: 290
scenarios:
  walker:
    use: "gym:BipedalWalker-v3"
    normalise: true
    episodes: 1
    validation_episodes: 10
    test_episodes: 50
    # Short episodes teach a gait cheaply. Validation and test always have the full 1,600 steps.
    stages: [{params: {max_episode_steps: 400}, until: {generation: 120}}, {}]
