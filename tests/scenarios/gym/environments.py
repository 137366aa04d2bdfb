"""Small environments of the kinds that users bring."""

import warnings

import gymnasium
import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv

ONE_INPUT = np.ones(1, np.float32)


class Counter(gymnasium.Env):
    """Ends after four steps, though it has no time limit. Its reward is an array of the action."""

    observation_space = spaces.Box(0, 1)

    def __init__(self, low=-1.0, high=1.0, rewards=1):
        self.action_space = spaces.Box(float(low), float(high))
        self.rewards = rewards

    def reset(self, seed=None, options=None):
        self.steps = 0
        return ONE_INPUT, {"count": 100}

    def step(self, action):
        assert self.action_space.contains(action)
        self.steps += 1
        info = {"count": [2, 7, 1, 4][self.steps - 1], "deep": {"pair": np.array([action[0], -action[0]])}}
        if self.steps == 4:
            info["is_success"] = np.bool_(action[0] > 0)
        return ONE_INPUT, np.repeat(action, self.rewards), self.steps == 4, False, info


class Doors(gymnasium.Env):
    """Only one of four doors may be opened. `reward` counts how often that one was chosen."""

    action_space = spaces.Discrete(4)

    def __init__(self, mask_in="info"):
        self.mask_in = mask_in
        self.observation_space = spaces.Box(0, 1)
        if mask_in == "observation":
            self.observation_space = spaces.Dict(action_mask=spaces.MultiBinary(4))
        if mask_in == "method":
            self.action_masks = lambda: list(self.mask == 1)

    def _next(self):
        self.mask = np.eye(4, dtype=np.int8)[self.np_random.integers(4)]
        observation = {"action_mask": self.mask} if self.mask_in == "observation" else ONE_INPUT
        infos = {"info": {"action_mask": self.mask}, "misfit": {"action_mask": self.mask[:3]}}
        return observation, infos.get(self.mask_in, {})

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        return self._next()

    def step(self, action):
        reward = self.mask[action]
        observation, info = self._next()
        return observation, reward, False, False, info


class Shaped(gymnasium.ObservationWrapper):
    """It needs a tuple, and does not say so."""

    def __init__(self, env, shape):
        super().__init__(env)
        self.observation_space = spaces.Box(0, 1, shape + (1,))  # noqa: RUF005

    def observation(self, observation):
        return np.resize(observation, self.observation_space.shape)


class Relay(ParallelEnv):
    """Two unlike agents, of which `short` leaves after two steps. `long` has a mask, and stays for ever."""

    possible_agents = ["short", "long"]
    metadata = {}

    def observation_space(self, agent):
        return spaces.Discrete(2) if agent == "short" else spaces.Box(0, 1, (3,))

    def action_space(self, agent):
        return spaces.Box(1, 2) if agent == "short" else spaces.Discrete(3)

    def _seen(self):
        self.open = self.rng.integers(3)
        observations = {"short": 1, "long": self.rng.random(3, np.float32)}
        infos = {"short": {"size": 10}, "long": {"size": self.steps, "action_mask": np.arange(3) == self.open}}
        return ({agent: values[agent] for agent in self.agents} for values in (observations, infos))

    def reset(self, seed=None, options=None):
        self.rng = np.random.default_rng(seed)
        self.agents = list(self.possible_agents)
        self.steps = 0
        return tuple(self._seen())

    def step(self, actions):
        assert list(actions) == self.agents
        assert actions["long"] == self.open
        rewards = {agent: action if agent == "short" else 100 for agent, action in actions.items()}
        self.steps += 1
        observations, infos = self._seen()
        ended = {agent: agent == "short" and self.steps == 2 for agent in self.agents}
        self.agents = [agent for agent in self.agents if not ended[agent]]
        return observations, rewards, ended, dict.fromkeys(ended, False), infos


parallel_env = Relay
# The file is imported in several ways, and each would warn that it registers these again.
with warnings.catch_warnings(action="ignore"):
    gymnasium.register("Counter-v0", Counter)
    gymnasium.register("Doors-v0", Doors, max_episode_steps=10)
