"""What the library is built from. The compiler translates each of these functions itself.

Those with a body also run in Python, which builds the hash tables of a game's constants.
"""

import struct
import zlib
from collections.abc import Callable
from enum import Enum, auto
from types import SimpleNamespace
from typing import Any, ClassVar, NamedTuple, NoReturn, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])

REPLACEMENTS: dict[int, Any] = {}
"""The library's functions, by the id of what each stands in for."""
UNUSED = object()
"""What a new buffer holds in Python."""
NOTHING: Any = object()
"""The default of a parameter for which None is a value."""


def replaces(*originals: Any) -> Callable[[Function], Function]:
    def register(function: Function) -> Function:
        function.__name__ = originals[0].__name__  # Messages use it.
        REPLACEMENTS.update(dict.fromkeys(map(id, originals), function))
        return function

    return register


class SharedMethod(NamedTuple):
    """Stands in for a function that draws from a global generator, which `maker` makes from the episode's seed."""

    maker: Any
    method: Any


class Display(Enum):
    OUTERMOST = auto()
    NESTED = auto()


def reads_only(display: Display = Display.OUTERMOST) -> Callable[[Function], Function]:
    """Marks a function whose first argument, if it is written as a list, may be given as a tuple."""

    def mark(function: Any) -> Any:
        function.reads_only = display
        return function

    return mark


def takes_unions(function: Function) -> Function:
    """Marks a function that only moves its arguments, and so need not be translated for each type they may have."""
    vars(function)["takes_unions"] = True
    return function


class Model:
    """An object of the library's, which the game sees as one of the class `stands_for`."""

    stands_for: ClassVar[type] = object


class Unboxed:
    """The same for a dataclass that never changes, and so is held without a pointer."""

    stands_for: ClassVar[type] = object
    __dataclass_fields__: ClassVar[dict[str, Any]]


class Namespace(SimpleNamespace):
    """What `SimpleNamespace(...)` gives in compiled code."""


class Buffer(list[Any], Model):
    """Memory for items, whose indices are not checked."""

    dtype: type | None = None
    """The one class of its items, if it is an array's."""


def buffer(count: int) -> Any:
    return Buffer([UNUSED] * count)


def grown(old: Any, used: int, count: int) -> Any:
    """Returns a buffer of `count` items that starts with the `used` items of another."""
    return Buffer([*old[:used], *buffer(count - used)])


def need(condition: Any, text: str) -> None:
    """Hands the episode to Python unless the condition holds."""
    if not condition:
        raise ValueError(text)


def refuse(text: str) -> NoReturn:
    """Marks what is not compiled."""
    raise ValueError(text)


def wrapped(whole: int) -> int:
    """Returns the lowest 64 bits of a number, with a sign."""
    return (whole + 2**63) % 2**64 - 2**63


def bits_of(real: float) -> int:
    return int(struct.unpack("q", struct.pack("d", real))[0])


def text_hash(text: str) -> int:
    return zlib.crc32(text.encode(errors="surrogatepass"))


def has_method(value: Any, name: str) -> bool:
    """Whether the user's or the library's class of a value defines a method. In Python, the answer is no."""
    return False


def is_same_object(first: Any, second: Any) -> bool:
    """Whether two values are one object in memory. Numbers, tuples and arrays never are."""
    return first is second


def _compiled_only(description: str) -> Callable[..., Any]:
    def primitive(*_arguments: Any) -> NoReturn:
        raise TypeError("this works only in compiled code")

    primitive.__doc__ = description
    return primitive


memory = _compiled_only("(dtype, count): returns a buffer for an array.")
item_type = _compiled_only("(memory): returns its dtype, as a class such as np.float64.")
without_first = _compiled_only("(buffer): returns the same memory from its second item on.")
address_of = _compiled_only("(object): returns its address, as a number.")
cast = _compiled_only("(class, number): returns the number as one of that class.")
result_type = _compiled_only("(function, *operands): returns the dtype that a function of numpy's gives for these.")
each = _compiled_only("(function, *tuples): returns the tuple of the function's results, as `map` would give them.")
present = _compiled_only("(value): returns it, with a type that no longer allows for NOTHING.")
holds_numbers = _compiled_only(
    "(list, some_floats): whether it only ever holds numbers and, if asked, floats among them."
)
is_known = _compiled_only("(value): whether it is a constant.")
is_short_tuple = _compiled_only("(value): whether it is a tuple whose length is a constant.")
is_generator = _compiled_only("(value): whether it is a generator, which can be gone through only once.")
runs_users_code = _compiled_only("(value): whether it is a generator that may have side effects.")
may_be_numpy = _compiled_only("(number): whether it may be of one of numpy's classes.")
may_be_python = _compiled_only("(number): whether it may be of one of Python's classes.")
dict_from_pairs = _compiled_only("(tuple of pairs): returns a dict, as a literal would.")
make_general = _compiled_only("(record): has the next pass make this dict a hash table.")
libm = _compiled_only("(name, *numbers): calls a function of floats from C's or LLVM's library.")
call_c = _compiled_only("(name, the result's class, *arguments): calls a C function that has side effects.")
port = _compiled_only("(): returns the buffer that the episode shares with the engine.")
suspend = _compiled_only("(): returns to the engine, until that resumes the episode.")
