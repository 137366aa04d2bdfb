"""PPO of stable-baselines3, on one thread. It runs in an environment of its own, which `make bench` sets up.

Given an environment's id, steps and a seed, it reads the seeds of the test episodes from its input, and prints its
mean return on them and the processor's seconds that training took.
"""

import json
import sys
import time

import gymnasium
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecNormalize

# Each environment's entry in hyperparams/ppo.yml of https://github.com/DLR-RM/rl-baselines3-zoo
TUNED = {
    "CartPole-v1": {
        "n_envs": 8,
        "n_steps": 32,
        "batch_size": 256,
        "gae_lambda": 0.8,
        "gamma": 0.98,
        "n_epochs": 20,
        "learning_rate": lambda share_left: 0.001 * share_left,
        "clip_range": lambda share_left: 0.2 * share_left,
    },
    "Acrobot-v1": {"normalize": True, "n_envs": 16, "n_steps": 256, "gae_lambda": 0.94, "gamma": 0.99, "n_epochs": 4},
    "LunarLander-v3": {
        "n_envs": 16,
        "n_steps": 1024,
        "batch_size": 64,
        "gae_lambda": 0.98,
        "gamma": 0.999,
        "n_epochs": 4,
        "ent_coef": 0.01,
    },
}


def trained(name: str, steps: int, seed: int) -> PPO:
    settings = dict(TUNED[name])
    envs = make_vec_env(name, settings.pop("n_envs"), seed=seed)
    if settings.pop("normalize", False):
        envs = VecNormalize(envs, gamma=settings["gamma"])
    return PPO("MlpPolicy", envs, seed=seed, device="cpu", **settings).learn(steps)


def episode_return(model: PPO, env: gymnasium.Env, seed: int) -> float:
    normaliser = model.get_vec_normalize_env()
    observation, _ = env.reset(seed=seed)
    total = 0.0
    while True:
        if normaliser:
            observation = normaliser.normalize_obs(observation)
        action, _ = model.predict(observation, deterministic=True)
        observation, reward, terminated, truncated, _ = env.step(int(action))
        total += float(reward)
        if terminated or truncated:
            return total


if __name__ == "__main__":
    torch.set_num_threads(1)
    torch.distributions.Distribution.set_default_validate_args(False)
    name, steps, seed = sys.argv[1:]
    start = time.process_time()
    model = trained(name, int(steps), int(seed))
    seconds = time.process_time() - start
    returns = [episode_return(model, gymnasium.make(name), reset_seed) for reset_seed in json.load(sys.stdin)]
    print(json.dumps([sum(returns) / len(returns), seconds]))
