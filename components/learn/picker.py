"""Choosing a lesson."""

from pathlib import Path

import streamlit as st

from components.common.choices import following, remember, remembered
from components.common.messages import plain, showing_errors
from convscope.lessons.catalogue import find_lesson, lesson_files
from convscope.lessons.lesson import Lesson

LESSON = "lesson"


def pick_lesson() -> Lesson:
    """An address that ends in `?lesson=ID` opens that one. A faulty file hides no other."""
    st.html(Path(__file__).with_name("style.css"))
    lessons = {}
    for name in lesson_files():
        with showing_errors():
            lessons[name] = find_lesson(name)
    asked = st.query_params.pop(LESSON, None)
    if asked is not None:
        with showing_errors():
            remember(LESSON, find_lesson(asked).id)
    labels = {name: plain(f"{n} {one.topic}") for n, (name, one) in enumerate(lessons.items(), 1)}
    current = remembered(LESSON) if remembered(LESSON) in lessons else next(iter(lessons))
    chosen = st.pills(
        "Lesson",
        labels,
        required=True,
        format_func=labels.__getitem__,
        label_visibility="collapsed",
        **following(LESSON, current),
    )
    return lessons[chosen]
