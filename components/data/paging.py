"""Long lists, a page at a time."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

import streamlit as st

Item = TypeVar("Item")


def paged(items: Sequence[Item], a_page: int, key: str) -> Iterator[Item]:
    """Whatever is drawn for the items stands above the page numbers."""
    body = st.container(gap="xsmall")
    pages = -(-len(items) // a_page)
    page = st.pagination(pages, key=f"{key}-{pages}") if pages > 1 else 1
    with body:
        yield from items[(page - 1) * a_page :][:a_page]
