# The longest run on slime: an hour on two cores, with settings chosen by hand.
algorithm:
  use: pgpe
  layers: [20, 20]
  population: 512
  radius: 3
  max_speed: 0.15
  last_speed: 0.012
  deviation_rate: 0.05
precision: single
budget: {seconds: 3600}
engine: {workers: 2}
candidates: 1
scenarios:
  slime:
    normalise: true
    episodes: 4
    validation_episodes: 10000
    test_episodes: 4000
    # A slime that waits at the net wins a rare point, which can trap the search. So at first it is paid for rallies.
    stages:
      - params: {rally_reward: 3}
        until: {generation: 1000}
      - {}
