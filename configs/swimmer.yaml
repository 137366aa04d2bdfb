# A network without hidden nodes. It needs: pip install "gymnasium[mujoco]"
algorithm: {use: neat-cma, population: 12, spread: 0.1, hidden: 0, grow: 0, prune: 0, starts: 1}
population: 60   # Here this only sets how many networks are trained between two validations.
candidates: 1
budget: 3000
target: 350
scenarios:
  swimmer: {use: "gym:Swimmer-v5", normalise: true, episodes: 1, validation_episodes: 4, test_episodes: 30}
