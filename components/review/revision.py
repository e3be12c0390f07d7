"""Relabelling images or leaving them out, until that is saved as a new version of the data set."""

from collections.abc import Sequence

import streamlit as st

from components.common.choices import DATA, remember, remembered
from components.common.messages import message, reporting_errors
from components.common.server import workspace
from convscope.data.dataset import DataSet
from convscope.data.revision import Position

LEFT_OUT = -1
KEPT = -2


def label_control(data: DataSet, position: Position, suggested: str | None = None) -> None:
    """A menu that gives the image another class, or leaves it out."""
    split, row = position
    place = f"{split} {row}"
    key = f"label-{data.fingerprint}-{place}"
    classes: Sequence[int] = ()
    if not data.has_objects:
        others = set(range(len(data.classes))) - {data.splits[split].labels[row]}
        classes = sorted(others, key=lambda number: (data.classes[number] != suggested, number))

    def words(choice: int) -> str:
        fixed = {KEPT: "Keep as it is", LEFT_OUT: "Leave out"}
        return fixed.get(choice) or f"→ {data.classes[choice]}"

    def keep() -> None:
        changes = _changes(data) | {place: st.session_state[key]}
        _store(data, {own: choice for own, choice in changes.items() if choice != KEPT})

    st.session_state[key] = _changes(data).get(place, KEPT)
    st.selectbox(
        f"Label of {split} image {row + 1}",
        [KEPT, *classes[:1], LEFT_OUT, *classes[1:]],
        format_func=words,
        key=key,
        on_change=keep,
        label_visibility="collapsed",
    )


def revision_bar(data: DataSet) -> None:
    """The changes stay after they are saved, so that a later version has the earlier ones too."""
    changes = _changes(data)
    with st.container(horizontal=True, vertical_alignment="center", width="content"):
        if not changes:
            return
        left_out = sum(choice == LEFT_OUT for choice in changes.values())
        counts = f"{len(changes) - left_out} relabelled, {left_out} left out"
        saved = remembered(_name(data))["saved_as"]
        if saved in workspace().data.kept():
            note = f"{counts}. Saved as `{saved}`, which Train now uses."
            st.markdown(f":material/check: {message(note)}", width="content")
        else:
            st.markdown(counts, width="content")
            st.button("Save as a new version", type="primary", on_click=_save, args=(data,))
        st.button("Clear", type="tertiary", on_click=_store, args=(data, {}))


def _save(data: DataSet) -> None:
    changes = _changes(data)
    if remembered(_name(data))["saved_as"] in workspace().data.kept():
        return  # a double click
    chosen = {(place.split()[0], int(place.split()[1])): changes[place] for place in changes}
    relabelled = {position: label for position, label in chosen.items() if label != LEFT_OUT}
    with reporting_errors():
        name = workspace().data.keep_revision(data, relabelled, chosen.keys() - relabelled.keys())
        _store(data, changes, name)
        remember(DATA, name)


def _changes(data: DataSet) -> dict[str, int]:
    """Each changed image's class, or LEFT_OUT, by its split and row."""
    return remembered(_name(data), {}).get("changes", {})


def _store(data: DataSet, changes: dict[str, int], saved_as: str = "") -> None:
    remember(_name(data), {"changes": changes, "saved_as": saved_as})


def _name(data: DataSet) -> str:
    return f"revision-{data.fingerprint}"
