# It needs: pip install "gymnasium[mujoco]"
algorithm: neat-cma
budget: {steps: 12000000}
scenarios:
  cheetah: {use: "gym:HalfCheetah-v5", normalise: true, test_episodes: 30}
