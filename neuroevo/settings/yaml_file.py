"""Reads and writes YAML, with version 1.2 scalars, no repeated keys, and limits on size."""

import re
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from neuroevo.errors import InputError

MAX_BYTES = 256 * 1024
MAX_DEPTH = 32
MAX_VALUES = 20_000
"""The most values that a file may hold, with every alias expanded."""

# PyYAML follows version 1.1, where 1e-3 is text, 010 is eight and `no` is false.
_SCALARS = {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?\d+(_\d+)*",
    "float": r"[-+]?(\d+(_\d+)*\.?\d*|\.\d+)([eE][-+]?\d+)?|[-+]?\.inf|\.nan",
    "merge": r"<<",
}


class _Extent(NamedTuple):
    """The size of a node with its aliases expanded: how many values it holds, and how many levels."""

    values: int
    height: int


class _Loader(yaml.SafeLoader):
    """Checks the limits while it reads, so that a small file of nested aliases cannot expand into a huge one."""

    yaml_implicit_resolvers: dict[Any, Any] = {}

    def __init__(self, stream: bytes | str) -> None:
        super().__init__(stream)
        self._depth = 0
        self._values = 0
        self._extents: dict[int, _Extent] = {}  # By the id of each node that has been read to its end.

    def compose_node(self, parent: Any, index: Any) -> Any:
        is_alias = self.check_event(yaml.AliasEvent)
        mark = self.get_mark()
        values_before = self._values

        self._depth += 1
        self._refuse_beyond_limits(0, mark)
        node: Any = super().compose_node(parent, index)
        self._depth -= 1

        if is_alias:
            if id(node) not in self._extents:
                raise yaml.MarkedYAMLError(problem="an alias refers to itself", problem_mark=mark)
            self._values += self._extents[id(node)].values
        else:
            self._values += 1
            self._extents[id(node)] = _Extent(self._values - values_before, self._height(node))
            if isinstance(node, yaml.MappingNode):
                _refuse_repeated_keys(node)
        self._refuse_beyond_limits(self._extents[id(node)].height, mark)
        return node

    def _height(self, node: yaml.Node) -> int:
        if isinstance(node, yaml.ScalarNode):
            return 1
        children = [value for _, value in node.value] if isinstance(node, yaml.MappingNode) else node.value
        return 1 + max((self._extents[id(child)].height for child in children), default=0)

    def _refuse_beyond_limits(self, height: int, mark: yaml.Mark) -> None:
        if self._depth + height > MAX_DEPTH:
            raise yaml.MarkedYAMLError(problem=f"nesting is limited to {MAX_DEPTH} levels", problem_mark=mark)
        if self._values > MAX_VALUES:
            problem = f"the limit is {MAX_VALUES:,} values, with aliases expanded"
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=mark)


class _Dumper(yaml.SafeDumper):
    """Writes no aliases, and puts a list on one line unless it holds mappings."""

    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_list(self, data: Any) -> yaml.SequenceNode:
        flat = not any(isinstance(item, dict) for item in data)
        return self.represent_sequence("tag:yaml.org,2002:seq", data, flow_style=flat)


for _tag, _pattern in _SCALARS.items():
    # The dumper keeps the 1.1 rules too, so that it quotes text which either version would misread.
    for _kind in (_Loader, _Dumper):
        _kind.add_implicit_resolver(f"tag:yaml.org,2002:{_tag}", re.compile(f"^(?:{_pattern})$"), None)
_Loader.add_constructor("tag:yaml.org,2002:int", lambda _, node: int(node.value))
_Dumper.add_representer(list, _Dumper.represent_list)


def _refuse_repeated_keys(node: yaml.MappingNode) -> None:
    lines: dict[str, int] = {}
    for key, _ in node.value:
        if not isinstance(key, yaml.ScalarNode):
            raise yaml.MarkedYAMLError(problem="a key must be a plain name", problem_mark=key.start_mark)
        if key.value in lines:
            problem = f"duplicate key '{key.value}', first set on line {lines[key.value]}. Keep one of them"
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
        lines[key.value] = key.start_mark.line + 1


def _advice(error: yaml.MarkedYAMLError) -> str:
    """Returns sentences to add to a syntax error whose likely cause is invisible in an editor."""
    advice = ""
    if "'\\t'" in str(error.problem):
        advice += ". Indent with spaces, not tabs"
    if error.problem_mark and "\N{NO-BREAK SPACE}" in (error.problem_mark.buffer or ""):
        advice += ". Replace the file's non-breaking spaces with plain ones"
    return advice


def parse_yaml(text: bytes | str, source: str) -> Any:
    """Parses one YAML document. An empty one gives None. `source` names the text in messages."""
    try:
        documents = [document for document in yaml.load_all(text, _Loader) if document is not None]
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(f"{source}{line}: {error.problem}{_advice(error)}.") from None
    except yaml.YAMLError:
        raise InputError(f"{source}: this is not UTF-8 text. Save it as UTF-8.") from None
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{source}: a value cannot be read ({error}).") from None
    if len(documents) > 1:
        raise InputError(f"{source}: there are several YAML documents. Remove the '---' between them.")
    return documents[0] if documents else None


def read_bytes(path: Path, limit: int = MAX_BYTES) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
    if len(content) > limit:
        raise InputError(f"{path}: the file is over the limit of {limit // 1024:,} KiB.")
    return content


def read_yaml(path: Path) -> Any:
    return parse_yaml(read_bytes(path), str(path))


def dump_yaml(data: Any) -> str:
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=110)
