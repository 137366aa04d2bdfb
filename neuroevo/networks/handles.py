"""Policies that are called by address, as games are.

A loop that takes a policy is compiled for each class of policy, with the whole forward pass in it. Given a handle
instead, the loop is compiled once, and so is each forward pass.
"""

from typing import Any, NamedTuple

import numba
import numpy as np
from numba import types
from numba._dispatcher import compute_fingerprint

from neuroevo.networks.controller import Lanes, Policy, empty_lanes
from neuroevo.numerics.arrays import Floats
from neuroevo.numerics.boxes import BoxType, box_length, content_of, put_in_box
from neuroevo.numerics.compiler import address_of, call, compiled, kernel
from neuroevo.numerics.records import as_numbers


class _Fields(NamedTuple):
    decide_address: int
    admit_address: int
    relocate_address: int
    box: Floats


class Handle(_Fields):
    """A policy that passes each call on to another."""

    policy: Policy
    """The other policy. It is no field, so compiled code does not see its type. The box points into its arrays."""

    def decide(self, lanes: Lanes, blocks: int) -> None:
        call(self.decide_address, (as_numbers(self.box), lanes, blocks))

    def admit(self, position: int, controller: int) -> None:
        call(self.admit_address, (as_numbers(self.box), position, controller))

    def relocate(self, origin: int, position: int) -> None:
        call(self.relocate_address, (as_numbers(self.box), origin, position))


class _Kind(NamedTuple):
    """What the handles of one type of policy have in common."""

    addresses: tuple[int, int, int]
    box_length: int


_kinds: dict[bytes, _Kind] = {}


def handle_of(policy: Policy) -> Handle:
    # `numba.typeof` takes longer than a short rollout, so use the key that numba's own calls use.
    key = compute_fingerprint(policy)
    if key not in _kinds:
        _kinds[key] = _compiled_kind(numba.typeof(policy))
    kind = _kinds[key]
    handle = Handle(*kind.addresses, np.empty(kind.box_length))
    handle.policy = policy
    _fill(handle.box, policy)
    return handle


def _compiled_kind(policy_type: Any) -> _Kind:
    box = BoxType(policy_type)
    lanes = numba.typeof(empty_lanes(blocks=1, state=1, observations=1, actions=1))
    addresses = (
        address_of(_decide, box, lanes, types.int64),
        address_of(_admit, box, types.int64, types.int64),
        address_of(_relocate, box, types.int64, types.int64),
    )
    return _Kind(addresses, box_length(policy_type))


@compiled
def _fill(box: Floats, policy: Policy) -> None:
    put_in_box(as_numbers(box), policy)


@kernel
def _decide(box: Any, lanes: Lanes, blocks: int) -> None:
    content_of(box).decide(lanes, blocks)


@kernel
def _admit(box: Any, position: int, controller: int) -> None:
    content_of(box).admit(position, controller)


@kernel
def _relocate(box: Any, origin: int, position: int) -> None:
    content_of(box).relocate(origin, position)
