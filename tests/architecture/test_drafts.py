import json

from convscope.architecture import edits, gallery
from convscope.workspace import drafts, networks
from convscope.workspace.drafts import Snapshot

PLAIN = gallery.load("tiny-plain")
EDITED = edits.link(edits.group(PLAIN, ["block1", "block2"], "pair"), "block3", "block4")


def test_a_draft_comes_back_whole(workspace):
    for network in (EDITED, gallery.load("googlenet"), PLAIN.replace(layers=[])):
        snapshot = Snapshot(network=network, settled=PLAIN, typed="layers: [", edited=5)
        drafts.put(workspace, "tab", snapshot)
        assert drafts.get(workspace, "tab") == snapshot


def test_the_one_draft_of_release_0_2_0_opens_and_knows_its_saved_copy(workspace):
    assert drafts.latest(workspace).network.name == drafts.FIRST
    saved = networks.save(workspace, PLAIN.replace(name="mine"))
    workspace.choices.put("network", json.dumps(EDITED.replace(name="mine").as_data()))
    workspace.choices.put("saved-as", json.dumps("mine"))
    assert drafts.latest(workspace) == Snapshot(network=EDITED.replace(name="mine"), settled=saved)


def test_a_new_tab_starts_from_the_last_edit_and_old_drafts_make_room(workspace, monkeypatch):
    monkeypatch.setattr(drafts, "MOST_DRAFTS", 3)
    for edited in (2, 1, 9, 3):
        drafts.put(workspace, f"tab{edited}", Snapshot(network=PLAIN, edited=edited))
    assert drafts.tabs(workspace) == ["tab9", "tab3", "tab2"]
    assert drafts.latest(workspace).edited == 9


def test_only_unsaved_work_is_rescued(workspace):
    assert drafts.rescue(workspace, Snapshot(network=PLAIN)) is None
    assert drafts.rescue(workspace, Snapshot(network=EDITED, settled=EDITED)) is None
    assert drafts.rescue(workspace, Snapshot(network=EDITED)) == "tiny-plain-2"
