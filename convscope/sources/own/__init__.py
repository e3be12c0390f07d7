"""A network that the user has brought: code, a module in memory, a library's or an ONNX file."""

from convscope.sources.own.source import OwnSource

SOURCE = OwnSource
