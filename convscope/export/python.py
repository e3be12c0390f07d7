"""A standalone PyTorch file that defines `build()`, `load()` and `predict()`."""

import sys
from collections import defaultdict
from collections.abc import Iterable, Sequence

from convscope.export import predicting
from convscope.model import Blueprint
from convscope.sources.block_source import gather, has_clash
from convscope.sources.protocol import PythonCode

LINE_LENGTH = 100


def python_source(blueprint: Blueprint) -> str:
    """Users' words appear only as `repr` strings and as ids, which are plain identifiers."""
    blueprint.require_float("exported as Python")
    code = blueprint.source.python_code(len(blueprint.labels))
    text = _file_of(blueprint, code)
    return _file_of(blueprint, code.apart) if code.apart and has_clash(text) else text


def _file_of(blueprint: Blueprint, code: PythonCode) -> str:
    imports, definitions, call, helpers, _ = code
    part = predicting.part_for(blueprint)
    helper_imports, helper_texts = gather(helpers)
    reader_imports, readers = gather(part.readers)
    change_imports, changers = gather(type(each).change for each in blueprint.reshapings)
    imports |= {"from torch import nn", *part.imports, *reader_imports, *change_imports}
    imports |= helper_imports
    constants = {
        "NAME": blueprint.name,
        "INPUT_SHAPE": blueprint.shape,
        "MEAN": blueprint.preprocessing.mean,
        "STD": blueprint.preprocessing.std,
        "LABELS": blueprint.labels,
    }
    sections = [
        f'"""A network exported from Convscope.\n\n{part.usage}"""',
        _import_lines(imports),
        "\n".join(_constant(name, value) for name, value in constants.items()),
    ]
    header = "\n\n".join(sections)
    build = "\n    ".join(["def build() -> nn.Module:", *_building(blueprint, call)])
    parts = [header, *definitions, *helper_texts, *changers, build, *readers, part.functions]
    return "\n\n\n".join(parts) + "\n"


def _building(blueprint: Blueprint, call: str) -> list[str]:
    if not blueprint.reshapings:
        return [f"return {call}"]
    skeleton = blueprint.skeleton()
    changes = (
        f"{type(reshaping).change.__name__}(network, {', '.join(map(repr, change))})"
        for reshaping in blueprint.reshapings
        for change in reshaping.changes_in(skeleton)
    )
    return [f"network = {call}", *changes, "return network"]


def _constant(name: str, value: Sequence[object]) -> str:
    line = f"{name} = {value!r}"
    if len(line) <= LINE_LENGTH or isinstance(value, str):
        return line
    return f"{name} = (\n" + "".join(f"    {item!r},\n" for item in value) + ")"


def _import_lines(imports: set[str]) -> str:
    standard = {
        line for line in imports if line.split()[1].split(".")[0] in sys.stdlib_module_names
    }
    return f"{_import_group(standard)}\n\n{_import_group(imports - standard)}"


def _import_group(imports: Iterable[str]) -> str:
    names: dict[str, list[str]] = defaultdict(list)
    for line in sorted(imports):
        start, _, name = line.rpartition("import ")
        names[start].append(name)
    plain = [f"import {name}" for name in names.pop("", [])]
    return "\n".join([*plain, *(f"{start}import {', '.join(names[start])}" for start in names)])
