"""Shows how a source would be read, asks where that is open, and lets the user change each part."""

from collections.abc import Hashable
from dataclasses import dataclass, field

import streamlit as st

from components.common.messages import message, plain, show_error
from components.common.server import workspace
from components.data.distributions import SPLIT_NAMES
from convscope.data.importers.opening import Origin
from convscope.data.importers.text import ENCODINGS
from convscope.data.reading import AmbiguousError, Choices, Part, Reading, listing
from convscope.errors import InputError

STATE = "data-reading"
A_ROW = 3
TITLES = {
    "labels": "Labels from",
    "label_column": "Column of classes",
    "file_column": "Column of file names",
    "splits": "Splits",
    "split_column": "Column of splits",
    "group_column": "Keep in one split by",
    "masks": "Masks",
    "box_format": "A box's numbers",
    "value_range": "Black and white",
    "encoding": "Encoding of text files",
    "zip_encoding": "Encoding of names in a ZIP",
}
ZIP_ENCODINGS = {"cp850": "Western European", "cp852": "Central European", "cp866": "Cyrillic"}
ZIP_ENCODINGS |= {name: ENCODINGS[name] for name in ("gbk", "shift_jis", "euc-kr")}
# A choice that no longer applies once the key's has changed.
OUTDATES = {"labels": ("label_column", "file_column"), "splits": ("split_column",)}


@dataclass
class _State:
    """One source's choices, and the reading that they gave, which may have taken seconds."""

    source: Hashable
    chosen: dict[str, str] = field(default_factory=dict)
    reading: Reading | None = None

    def choose(self, choice: str, key: str) -> None:
        for outdated in OUTDATES.get(choice, ()):
            self.chosen.pop(outdated, None)
        self.chosen[choice] = st.session_state[key] or ""
        self.reading = None

    def reset(self) -> None:
        self.chosen.clear()
        self.reading = None


def reading_panel(origin: Origin, identity: Hashable) -> Choices | None:
    """Returns the choices, once they give a reading. `identity` tells one source from the next."""
    if STATE not in st.session_state or st.session_state[STATE].source != identity:
        st.session_state[STATE] = _State(identity)
    state: _State = st.session_state[STATE]
    with st.container():
        try:
            choices = Choices.of(state.chosen)
            if not state.reading:
                with st.spinner("Looking at the files…"):
                    state.reading = workspace().data.read(origin, choices)
        except AmbiguousError as error:
            _question(error, state)
        except InputError as error:
            show_error(str(error))
        else:
            _summary(state.reading)
            _controls(state.reading, state)
            return choices
        if state.chosen:
            st.button("Undo my choices", icon=":material/undo:", on_click=state.reset)
    return None


def _summary(reading: Reading) -> None:
    has_boxes = reading.task == "detection"
    classes = listing(f"{plain(name)} ({count:,})" for name, count in reading.classes.items())
    splits = listing(f"{count:,} {SPLIT_NAMES[name]}" for name, count in reading.splits.items())
    lines = [
        f"**{sum(reading.splits.values()):,} images**"
        + (f": {splits}" if len(reading.splits) > 1 else ""),
        f"**{len(reading.classes):,} class{'es' * (len(reading.classes) != 1)}**"
        + f"{' of boxes' * has_boxes}: {classes}",
        f"**Reading**: {message(reading.summary)}",
    ]
    st.info("  \n".join(lines), icon=":material/visibility:")


def _question(error: AmbiguousError, state: _State) -> None:
    part = error.part
    key = f"reading-question-{part.choice}"
    st.session_state[key] = None
    st.warning(message(error.question), icon=":material/help:")
    st.radio(
        TITLES[part.choice],
        part.options,
        index=None,
        format_func=lambda value: message(_answer(part, value)),
        key=key,
        on_change=state.choose,
        args=(part.choice, key),
    )


def _answer(part: Part, value: str) -> str:
    phrase = part.options[value]
    if part.choice in ("label_column", "encoding"):
        return f"`{value}`: {phrase}"
    return phrase[0].upper() + phrase[1:]


def _controls(reading: Reading, state: _State) -> None:
    parts = [part for part in reading.parts if part.options.keys() != {part.value}]
    for choice, encodings in (("encoding", ENCODINGS), ("zip_encoding", ZIP_ENCODINGS)):
        options = {"": "automatic"} | {name: f"{encodings[name]} ({name})" for name in encodings}
        parts.append(Part(choice=choice, options=options, value=state.chosen.get(choice, "")))
    with st.expander("Change how it is read"):
        for start in range(0, len(parts), A_ROW):
            for column, part in zip(st.columns(A_ROW), parts[start:], strict=False):
                with column:
                    _control(part, state)
        st.button("Undo my choices", on_click=state.reset, disabled=not state.chosen)


def _control(part: Part, state: _State) -> None:
    key = f"reading-{part.choice}"
    title = TITLES[part.choice]
    args = (part.choice, key)
    if not part.options:
        st.session_state[key] = part.value
        hint = "Measured, or such as 0,4095"
        st.text_input(title, key=key, placeholder=hint, on_change=state.choose, args=args)
        return
    st.session_state[key] = part.value if part.value in part.options else None
    st.selectbox(
        title,
        part.options,
        format_func=lambda value: part.options[value].replace("`", ""),
        key=key,
        on_change=state.choose,
        args=args,
    )
