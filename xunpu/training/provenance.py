"""Which code made a folder of prepared data, so that data is never reused after it changes."""

import ast
import hashlib
import json
from importlib.util import find_spec
from pathlib import Path

from xunpu.files import write_outputs

_STAMP = "made-by.json"
_PACKAGES = ("xunpu", "graphomr", "structure", "continuation")


def stamp(folder: Path, module: str) -> None:
    made_by = {"version": 1, "module": module, "digest": _digest(module)}
    write_outputs({folder / _STAMP: json.dumps(made_by).encode()})


def is_current(folder: Path) -> bool:
    if not (folder / _STAMP).exists():
        return False
    made_by = json.loads((folder / _STAMP).read_bytes())
    return bool(made_by["digest"] == _digest(made_by["module"]))


def _digest(module: str) -> str:
    """Of a module's code, and of all ours that it imports, however indirectly."""
    code: dict[str, str] = {}
    waiting = [module]
    while waiting:
        name = waiting.pop()
        spec = find_spec(name) if name.split(".")[0] in _PACKAGES and name not in code else None
        if spec and spec.origin:
            tree = ast.parse(Path(spec.origin).read_bytes())
            code[name] = ast.unparse(tree)  # without comments and layout
            for node in ast.walk(tree):
                if isinstance(node, ast.ImportFrom) and node.module:
                    waiting += [node.module, *_submodules(node.module, node.names)]
    return hashlib.sha1(json.dumps(code, sort_keys=True).encode()).hexdigest()


def _submodules(module: str, names: list[ast.alias]) -> list[str]:
    spec = find_spec(module) if module.split(".")[0] in _PACKAGES else None
    is_package = spec and spec.submodule_search_locations
    return [f"{module}.{alias.name}" for alias in names] if is_package else []
