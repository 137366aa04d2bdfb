# A network without hidden nodes. It needs: pip install "gymnasium[box2d]"
algorithm: {use: neat-cma, population: 32, spread: 0.1, least_step: 0.12, hidden: 0, grow: 0, prune: 0, starts: 1}
population: 480   # Here this only sets how many networks are trained between two validations.
candidates: 1
budget: 15000
target: 278
scenarios:
  lander: {use: "gym:LunarLander-v3", normalise: true, episodes: 2, validation_episodes: 100}
