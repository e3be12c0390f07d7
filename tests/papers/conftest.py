import json

import pytest

from convscope import cli


@pytest.fixture
def command(capsys):
    def call(*arguments):
        assert cli.run([*map(str, arguments), "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    return call


@pytest.fixture
def refusal(capsys):
    def call(*arguments):
        assert cli.run(list(map(str, arguments))) == 2
        return capsys.readouterr().err

    return call
