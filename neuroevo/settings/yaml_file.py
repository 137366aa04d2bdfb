"""YAML as people mean it: version 1.2 scalars, no repeated keys, and limits on size."""

import re
from pathlib import Path
from typing import Any

import yaml

from neuroevo.errors import InputError

MAX_BYTES = 256 * 1024
MAX_DEPTH = 32
MAX_VALUES = 20_000
"""Counted with every alias expanded."""

# PyYAML follows version 1.1, where 1e-3 is text, 010 is eight and `no` is false.
_SCALARS = {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?\d+(_\d+)*",
    "float": r"[-+]?(\d+(_\d+)*\.?\d*|\.\d+)([eE][-+]?\d+)?|[-+]?\.inf|\.nan",
    "merge": r"<<",
}


class _Loader(yaml.SafeLoader):
    yaml_implicit_resolvers: dict[Any, Any] = {}

    def __init__(self, stream: bytes | str) -> None:
        super().__init__(stream)
        self._depth = 0
        self._values = 0
        self._extents: dict[int, tuple[int, int]] = {}

    def compose_node(self, parent: Any, index: Any) -> Any:
        is_alias, mark = self.check_event(yaml.AliasEvent), self.get_mark()
        values_before = self._values
        self._depth += 1
        self._refuse_beyond_limits(0, mark)
        node: Any = super().compose_node(parent, index)
        self._depth -= 1
        if is_alias and id(node) not in self._extents:
            raise yaml.MarkedYAMLError(problem="an alias refers to itself", problem_mark=mark)
        self._values += self._extents[id(node)][0] if is_alias else 1
        if not is_alias:
            self._extents[id(node)] = (self._values - values_before, self._height(node))
            _refuse_repeated_keys(node)
        self._refuse_beyond_limits(self._extents[id(node)][1], mark)
        return node

    def _height(self, node: yaml.Node) -> int:
        children = [] if isinstance(node, yaml.ScalarNode) else node.value
        if isinstance(node, yaml.MappingNode):
            children = [value for _, value in children]
        return 1 + max((self._extents[id(child)][1] for child in children), default=0)

    def _refuse_beyond_limits(self, height: int, mark: yaml.Mark) -> None:
        if self._depth + height > MAX_DEPTH:
            raise yaml.MarkedYAMLError(problem=f"nesting is limited to {MAX_DEPTH} levels", problem_mark=mark)
        if self._values > MAX_VALUES:
            problem = f"the limit is {MAX_VALUES:,} values, with aliases expanded"
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=mark)


class _Dumper(yaml.SafeDumper):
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


def _refuse_repeated_keys(node: yaml.Node) -> None:
    lines: dict[str, int] = {}
    for key, _ in node.value if isinstance(node, yaml.MappingNode) else []:
        if not isinstance(key, yaml.ScalarNode):
            raise yaml.MarkedYAMLError(problem="a key must be a plain name", problem_mark=key.start_mark)
        if key.value in lines:
            problem = f"duplicate key '{key.value}', first set on line {lines[key.value]}. Keep one of them"
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
        lines[key.value] = key.start_mark.line + 1


def parse_yaml(text: bytes | str, source: str) -> Any:
    try:
        documents = [document for document in yaml.load_all(text, _Loader) if document is not None]
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        snippet = error.problem_mark and error.problem_mark.buffer
        fix = ". Indent with spaces, not tabs" if "'\\t'" in str(error.problem) else ""
        fix += ". Replace the file's non-breaking spaces with plain ones" if "\xa0" in (snippet or "") else ""
        raise InputError(f"{source}{line}: {error.problem}{fix}.") from None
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
