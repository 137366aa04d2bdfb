# A walker for each speed and posture. The run's page lets you pick one. It needs: pip install "gymnasium[mujoco]"
algorithm:
  use: cma-mae
  behaviour: {speed: [-2, 2], height: [-0.4, 0.1]}
  cells: 20
  emitters: 4
  spread: 0.05
candidates: 1
budget: 12000
scenarios:
  walker:
    use: "gym:Walker2d-v5"
    info:
      speed: {key: x_velocity, take: mean}
      height: {key: z_distance_from_origin, take: mean}   # The torso's, from where it starts.
    episodes: 1
    validation_episodes: 4
    test_episodes: 20
