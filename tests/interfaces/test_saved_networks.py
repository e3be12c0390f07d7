import sqlite3

import pytest

import convscope
from convscope.architecture import edits, gallery
from convscope.errors import InputError
from convscope.workspace import Workspace, networks

PLAIN = gallery.load("tiny-plain")


def test_saving_never_overwrites_the_gallery_or_other_work(workspace):
    first = networks.save(workspace, edits.append(PLAIN, "se"))
    second = networks.save(workspace, edits.append(PLAIN, "eca"))
    assert (first.name, second.name) == ("tiny-plain-2", "tiny-plain-3")
    changed = networks.save(workspace, edits.append(first, "se"), replacing=first.name)
    assert convscope.load_architecture("tiny-plain-2", workspace=Workspace()) == changed


def test_a_workspace_of_a_newer_format_is_refused(workspace):
    sqlite3.connect(workspace.folder / "workspace.sqlite").execute("PRAGMA user_version = 2")
    with pytest.raises(InputError, match="newer Convscope"):
        Workspace()
