# Five methods on nine tasks, on equal seconds of one core. For `neuroevo compare`. It needs: pip install ".[gym]"
# neat-cma, neat and ppo have their defaults throughout. cmaes and pgpe cannot grow a network, so they are given one:
# 16 hidden nodes, or the size that did best on that game in reports/search.
algorithm: neat-cma
budget: {seconds: 10}
seeds: 3
engine: {workers: 1}
comparators:
  neat:
  cmaes: {layers: [16], population: 32, spread: 0.2}
  pgpe: {layers: [16]}
  ppo:
scenarios:
  pong: {episodes: auto, test_episodes: 2000}
  herding: {episodes: auto, validation_episodes: 64}
  intercept:
    episodes: auto
    test_episodes: 10000
    comparators: {cmaes: {layers: []}, pgpe: {layers: []}}
  gunner: {episodes: auto, params: {inputs: world}, test_episodes: 2000}
  patrol:
    episodes: auto
    test_episodes: 2000
    comparators: {cmaes: {layers: [4]}, pgpe: {layers: [4]}}
  swing-up: {episodes: auto}
  slime: {episodes: auto, precision: single}
  acrobot: {use: "gym:Acrobot-v1", episodes: auto, normalise: true, validation_episodes: 100}
  # Gymnasium gives it no threshold. Doing nothing scores about -1,200, and no reward is above 0.
  pendulum: {use: "gym:Pendulum-v1", episodes: auto, normalise: true, validation_episodes: 100, scale: [-1200, 0]}
