"""A lesson's words. They come from a file, so only `backticks` are markup."""

import streamlit as st

from components.common.messages import message
from convscope.lessons.lesson import Lesson


def paragraphs(text: str) -> None:
    st.markdown("\n\n".join(map(message, text.split("\n\n"))))


def introduction(lesson: Lesson) -> None:
    st.header(message(lesson.question), anchor=False)
    paragraphs(lesson.background)
    terms = (f"**{message(term)}.** {message(meaning)}" for term, meaning in lesson.terms.items())
    with st.container(key="lesson-terms"):
        st.markdown("\n\n".join(terms))


def explanation(lesson: Lesson) -> None:
    st.subheader("Why", anchor=False)
    paragraphs(lesson.explanation)
