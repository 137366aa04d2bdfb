"""Evolve a Gymnasium task, film the champion, and use it in your own loop. It needs the extra `gym`."""

import gymnasium

import neuroevo

if __name__ == "__main__":
    scenario = {"use": "gym:CartPole-v1", "normalise": True, "test_episodes": 20}
    run = neuroevo.run({"name": "pole", "scenarios": {"pole": scenario}, "population": 40, "target": 500})
    neuroevo.replay(run.champions["pole"], out="pole.png")  # Or a .gif, or an .mp4.

    controller, env = neuroevo.load(run.champions["pole"]), gymnasium.make("CartPole-v1")
    (observation, _), total, over = env.reset(seed=0), 0, False
    while not over:
        observation, reward, terminated, truncated, _ = env.step(controller.act(observation))
        total, over = total + reward, terminated or truncated
    print(f"The reward is {total:.0f} of 500.")
