"""The twins of MuJoCo's locomotion tasks in their version 5: what each observes, rewards and counts as healthy."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np

from neuroevo.kernels import Floats
from neuroevo.scenarios.gym.twins import locomotion_rules as rules
from neuroevo.scenarios.gym.twins import physics
from neuroevo.scenarios.gym.twins.twin import Twin

FASTEST_SEEN = 10.0
"""The hopper's and the walker's velocities are clipped to this."""
FREE_JOINT_FORCES = 6

ALONG_X = ("x_position", "x_velocity", "reward_forward", "reward_ctrl")
IN_THE_PLANE = (*ALONG_X, "y_position", "y_velocity", "distance_from_origin")


class Ranged(NamedTuple):
    """A contiguous view of numbers in mjData, with the range that applies to them."""

    values: Floats
    low: float = -math.inf
    high: float = math.inf


def _table(parts: Sequence[Ranged]) -> tuple[list[int], list[float], list[float]]:
    """Returns the address, the low end and the high end for each number."""
    addresses: list[int] = []
    lows: list[float] = []
    highs: list[float] = []
    for values, low, high in parts:
        first = values.ctypes.data
        addresses += range(first, first + values.nbytes, values.itemsize)
        lows += [low] * values.size
        highs += [high] * values.size
    return addresses, lows, highs


class Locomotion(Twin):
    """The defaults are those of a robot that cannot fall, and whose first position is its x."""

    State = rules.State
    Constants = rules.Constants
    step = rules.step
    episodes_at_once = 1
    hidden_positions: ClassVar[int] = 1
    """How many of the first positions `exclude_current_positions_from_observation` leaves out."""

    def obstacle(self) -> str | None:
        if type(self.env.frame_skip) is not int:
            return "its twin does not know this `frame_skip`"
        if sum(part.values.size for part in self._seen(self.env, self.env.data)) != len(self.observations):
            return "its twin would have other observations"
        return physics.obstacle() or super().obstacle()

    def _positions(self, env: Any, data: Any) -> Ranged:
        hidden = self.hidden_positions if env._exclude_current_positions_from_observation else 0
        return Ranged(data.qpos[hidden:])

    def _seen(self, env: Any, data: Any) -> list[Ranged]:
        return [self._positions(env, data), Ranged(data.qvel)]

    def _health(self, env: Any, data: Any) -> list[Ranged]:
        """Returns what must stay strictly within its range. A robot that cannot fall has nothing."""
        return []

    def _bodies(self, env: Any, data: Any) -> tuple[Floats, Floats]:
        """Returns the positions whose weighted mean is rewarded for moving, and their weights."""
        return data.qpos, np.ones(1)

    def _costs(self, env: Any) -> dict[str, Any]:
        return {
            "control_weight": env._ctrl_cost_weight,
            "has_single_controls": True,
            "contacts": 0,
            "contact_weight": 0,
            "least_force": -math.inf,
            "most_force": math.inf,
            "least_contact_cost": -math.inf,
            "most_contact_cost": math.inf,
        }

    def constants(self) -> Mapping[str, Any]:
        """The addresses are those of this thread's own mjData."""
        env = self.env
        model, data = physics.simulation(env)
        carried_at, _, _ = _table([Ranged(values) for values in physics.carried(data)])
        seen_at, least_seen, most_seen = _table(self._seen(env, data))
        limited_at, lower_limits, upper_limits = _table(self._health(env, data))
        body_positions, body_weights = self._bodies(env, data)
        return {
            **super().constants(),
            **self._costs(env),
            "mj_step": physics.address_of("mj_step"),
            "mj_rne_post_constraint": physics.address_of("mj_rnePostConstraint"),
            "model": model._address,
            "data": data._address,
            "positions": data.qpos.ctypes.data,
            "controls": data.ctrl.ctypes.data,
            "contact_forces": data.cfrc_ext.ctypes.data,
            "body_positions": body_positions.ctypes.data,
            "frames": env.frame_skip,
            "seconds": env.dt,
            "carried": len(carried_at),
            "carried_at": carried_at,
            "motors": env.model.nu,
            "least_control": env.action_space.low,
            "most_control": env.action_space.high,
            "seen_at": seen_at,
            "least_seen": least_seen,
            "most_seen": most_seen,
            "limits": len(limited_at),
            "limited_at": limited_at,
            "lower_limits": lower_limits,
            "upper_limits": upper_limits,
            "ends_when_unhealthy": bool(limited_at and env._terminate_when_unhealthy),
            "healthy_reward": env._healthy_reward if limited_at else 0,
            "bodies": len(body_weights),
            "body_weights": body_weights,
            "total_weight": body_weights.sum(),
            "forward_weight": env._forward_reward_weight,
            "first_height": env.init_qpos[1],
        }

    def fields_after_reset(self, env: Any) -> dict[str, Any]:
        positions, weights = self._bodies(env, env.data)
        by_body = positions.ravel()[: 3 * len(weights)].reshape(-1, 3)
        # `cumsum` adds in the kernel's order.
        x, y, _ = np.cumsum(weights[:, None] * by_body, axis=0)[-1] / weights.sum()
        return {"x": x, "y": y, "carried": np.concatenate(physics.carried(env.data))}

    def row_of(self, measure: str) -> int:
        metric = self.original.info.get(measure)
        if metric is None:
            return super().row_of(measure)
        first_take = super().row_of("info") + rules.INFO_KEYS.index(metric.key) * len(rules.TAKES)
        return first_take + rules.TAKES.index(metric.take)


class HalfCheetah(Locomotion):
    info_keys = ALONG_X


class Swimmer(Locomotion):
    info_keys = IN_THE_PLANE
    hidden_positions = 2


class Walker2d(Locomotion):
    info_keys = (*ALONG_X, "z_distance_from_origin", "reward_survive")

    def _seen(self, env: Any, data: Any) -> list[Ranged]:
        return [self._positions(env, data), Ranged(data.qvel, -FASTEST_SEEN, FASTEST_SEEN)]

    def _health(self, env: Any, data: Any) -> list[Ranged]:
        height = data.qpos[1:2]
        angle = data.qpos[2:3]
        return [Ranged(height, *env._healthy_z_range), Ranged(angle, *env._healthy_angle_range)]


class Hopper(Walker2d):
    def _health(self, env: Any, data: Any) -> list[Ranged]:
        state = [Ranged(values, *env._healthy_state_range) for values in (data.qpos[2:], data.qvel)]
        return super()._health(env, data) + state


class Ant(Locomotion):
    info_keys = (*IN_THE_PLANE, "reward_survive", "reward_contact")
    hidden_positions = 2

    def _seen(self, env: Any, data: Any) -> list[Ranged]:
        seen = super()._seen(env, data)
        if env._include_cfrc_ext_in_observation:
            seen.append(Ranged(data.cfrc_ext[1:], *env._contact_force_range))
        return seen

    def _health(self, env: Any, data: Any) -> list[Ranged]:
        low, high = env._healthy_z_range
        # The ant's range includes its ends, and all else must only be finite.
        height = Ranged(data.qpos[2:3], math.nextafter(low, -math.inf), math.nextafter(high, math.inf))
        return [height, Ranged(data.qpos), Ranged(data.qvel)]

    def _bodies(self, env: Any, data: Any) -> tuple[Floats, Floats]:
        return data.body(env._main_body).xpos, np.ones(1)

    def _costs(self, env: Any) -> dict[str, Any]:
        least, most = env._contact_force_range
        contacts = {"contacts": env.data.cfrc_ext.size, "contact_weight": env._contact_cost_weight}
        return super()._costs(env) | contacts | {"least_force": least, "most_force": most}


class Humanoid(Locomotion):
    info_keys = Ant.info_keys
    hidden_positions = 2

    def _seen(self, env: Any, data: Any) -> list[Ranged]:
        optional = [
            (env._include_cinert_in_observation, data.cinert[1:]),
            (env._include_cvel_in_observation, data.cvel[1:]),
            (env._include_qfrc_actuator_in_observation, data.qfrc_actuator[FREE_JOINT_FORCES:]),
            (env._include_cfrc_ext_in_observation, data.cfrc_ext[1:]),
        ]
        return super()._seen(env, data) + [Ranged(values) for is_included, values in optional if is_included is True]

    def _health(self, env: Any, data: Any) -> list[Ranged]:
        return [Ranged(data.qpos[2:3], *env._healthy_z_range)]

    def _bodies(self, env: Any, data: Any) -> tuple[Floats, Floats]:
        return data.xipos, env.model.body_mass

    def _costs(self, env: Any) -> dict[str, Any]:
        least, most = env._contact_cost_range
        contacts = {"contacts": env.data.cfrc_ext.size, "contact_weight": env._contact_cost_weight}
        limits = {"least_contact_cost": least, "most_contact_cost": most}
        return super()._costs(env) | contacts | limits | {"has_single_controls": False}
