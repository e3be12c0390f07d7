"""An architecture as YAML text, one layer a line."""

import json
from typing import Any

import yaml

from convscope.architecture.schema import Architecture
from convscope.architecture.yaml_reader import read_yaml


def from_yaml(source: str | bytes) -> Architecture:
    return read_yaml(source, Architecture.from_data)


def to_yaml(architecture: Architecture) -> str:
    data = json.loads(json.dumps(architecture.as_data()))
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=10_000)


class _Dumper(yaml.SafeDumper):
    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, indentless=False)

    def represent_list(self, data: Any) -> Any:
        node = super().represent_list(data)
        rows = [item for item in node.value if isinstance(item, yaml.MappingNode)]
        for row in rows:
            row.flow_style = True
        node.flow_style = not rows
        return node


_Dumper.add_representer(list, _Dumper.represent_list)
