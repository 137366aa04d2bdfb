"""A user's state as arrays and JSON values, from which it comes back as it was.

Whatever JSON would change, such as a tuple or a float32, becomes a dict with the key `$type`. Two names for one list
or array stay two names for one, because a change through either shows in both. What cannot be kept so is refused.
"""

from collections import Counter, OrderedDict, defaultdict, deque
from typing import Any

import numpy as np

from neuroevo.errors import InputError

TYPE = "$type"
PLAIN = (type(None), bool, int, float, str)
MAPPINGS: dict[str, type] = {kind.__name__: kind for kind in (dict, OrderedDict, Counter, defaultdict)}
FACTORIES = {kind.__name__: kind for kind in (list, dict, int, float, str, bool, tuple, deque, Counter)}
"""What a defaultdict may make its missing values with."""


def packed(state: dict[str, Any]) -> dict[str, Any]:
    """Returns a copy, so that the algorithm can go on while a checkpoint is being written."""
    if not isinstance(state, dict):
        raise InputError(f"The algorithm's `state` must return a dict, not a {type(state).__name__}.")
    packer = _Packer(state)
    return {name: packer.pack(value, name) for name, value in state.items()}


def unpacked(stored: dict[str, Any]) -> dict[str, Any]:
    unpacker = _Unpacker()
    return {name: unpacker.unpack(value) for name, value in stored.items()}


def _refusal(name: str, what: str) -> InputError:
    return InputError(
        f"The algorithm's `{name}` holds {what}, which a checkpoint cannot. Keep to arrays, numbers, text, lists, "
        "tuples and dicts, draw from self.rng, or write `state` and `restore`."
    )


def _owner_of(array: np.ndarray[Any, Any]) -> np.ndarray[Any, Any]:
    """Returns the array whose memory this one is a view of, or else itself."""
    return array.base if isinstance(array.base, np.ndarray) else array


class _Packer:
    def __init__(self, state: dict[str, Any]) -> None:
        self._uses: Counter[int] = Counter()
        """How many places refer to each container, and to each array's memory, by its id."""
        self._numbers: dict[int, int] = {}
        """The number of each shared object that has been packed, by its id."""
        self._count_uses(list(state.values()))

    def _count_uses(self, values: Any) -> None:
        for value in values:
            if isinstance(value, np.ndarray):
                self._uses[id(_owner_of(value))] += 1
            elif isinstance(value, list | tuple | deque | dict):
                self._uses[id(value)] += 1
                if self._uses[id(value)] == 1:
                    self._count_uses(value.values() if isinstance(value, dict) else value)

    def pack(self, value: Any, name: str) -> Any:
        if type(value) in PLAIN:
            return value
        if type(value) is np.ndarray and _owner_of(value) is not value and self._is_shared(_owner_of(value)):
            return self._view(value, name)
        if not self._is_shared(value):
            return self._content(value, name)
        if id(value) in self._numbers:
            return {TYPE: "again", "number": self._numbers[id(value)]}
        try:
            content = self._content(value, name)
        except RecursionError:
            raise _refusal(name.partition(".")[0], "a container that holds itself") from None
        self._numbers[id(value)] = len(self._numbers)
        return {TYPE: "shared", "number": self._numbers[id(value)], "content": content}

    def _is_shared(self, value: Any) -> bool:
        return self._uses[id(value)] > 1

    def _view(self, view: np.ndarray[Any, Any], name: str) -> dict[str, Any]:
        owner = _owner_of(view)
        if not owner.flags.forc:
            raise _refusal(name, "a view of an array that is not contiguous")
        return {
            TYPE: "view",
            "owner": self.pack(owner, name),
            "like": np.empty(0, view.dtype),
            "offset": view.ctypes.data - owner.ctypes.data,
            "shape": list(view.shape),
            "strides": list(view.strides),
        }

    def _content(self, value: Any, name: str) -> Any:
        kind = type(value)
        if kind is np.ndarray or isinstance(value, np.generic):
            if value.dtype.hasobject:
                raise _refusal(name, "an array of objects")
            return value.copy(order="A") if kind is np.ndarray else {TYPE: "scalar", "array": np.array(value)}
        if kind is list:
            return [self.pack(item, name) for item in value]
        if kind in (tuple, deque):
            items = [self.pack(item, name) for item in value]
            return {TYPE: kind.__name__, "items": items, "maxlen": getattr(value, "maxlen", None)}
        if kind in MAPPINGS.values():
            return self._mapping(value, name)
        raise _refusal(name, f"a {kind.__name__}")

    def _mapping(self, mapping: dict[Any, Any], name: str) -> dict[str, Any]:
        has_plain_keys = all(type(key) is str and not key.startswith("$") for key in mapping)
        if type(mapping) is dict and has_plain_keys:
            return {key: self.pack(item, f"{name}.{key}") for key, item in mapping.items()}
        factory = getattr(mapping, "default_factory", None)
        if factory is not None and factory not in FACTORIES.values():
            raise _refusal(name, "a defaultdict with a function of your own")
        items = [[self.pack(key, name), self.pack(item, f"{name}.{key}")] for key, item in mapping.items()]
        return {TYPE: type(mapping).__name__, "items": items, "factory": factory.__name__ if factory else None}


class _Unpacker:
    def __init__(self) -> None:
        self._shared: dict[int, Any] = {}

    def unpack(self, stored: Any) -> Any:
        if isinstance(stored, list):
            return [self.unpack(item) for item in stored]
        if isinstance(stored, np.ndarray):
            # The recorder may write the stored state again, so the algorithm must not change it.
            return stored.copy(order="A")
        if not isinstance(stored, dict):
            return stored
        if TYPE not in stored:
            return {key: self.unpack(item) for key, item in stored.items()}
        return self._typed(stored[TYPE], stored)

    def _typed(self, kind: str, stored: dict[str, Any]) -> Any:
        if kind == "shared":
            self._shared[stored["number"]] = self.unpack(stored["content"])
        if kind in ("shared", "again"):
            return self._shared[stored["number"]]
        if kind == "scalar":
            return stored["array"][()]
        if kind == "view":
            memory = self.unpack(stored["owner"])
            return np.ndarray(stored["shape"], stored["like"].dtype, memory, stored["offset"], stored["strides"])
        items = self.unpack(stored["items"])
        if kind == "tuple":
            return tuple(items)
        if kind == "deque":
            return deque(items, stored["maxlen"])
        if kind == "defaultdict":
            return defaultdict(FACTORIES.get(stored["factory"]), items)
        return MAPPINGS[kind](dict(items))
