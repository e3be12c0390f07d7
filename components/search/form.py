"""What to search, and the button that starts it."""

from typing import Any

import streamlit as st

from components.common.choices import DATA, choose, following, remember, remembered
from components.common.data_picker import pick_data
from components.common.messages import showing_errors
from components.common.networks import DRAFT, network_label, network_names, source_of
from components.common.server import session
from components.common.task_defaults import match_data_to_networks
from components.search.marking import marks_form, own_marks, pick_spaces
from components.train.recipe_form import current_recipe, recipe_form, recipe_summary
from convscope.api.requests import SearchRequest, searchable
from convscope.search.networks.settings import DEFAULT_TRIALS, MOST_TRIALS, Options
from convscope.search.networks.space import Space
from convscope.sources.library import is_library_name
from convscope.studies.searches import read_options
from convscope.units import count_text

SEARCH, OPTION = "network-search", "search-"
METHODS = {"bayesian": "Bayesian", "greedy": "Greedy", "random": "Random", "grid": "Grid"}
METHOD_HELP = (
    "Bayesian search learns from its trials where to look. Greedy search is POSS-CNN's: it decides "
    "one mark after another, in all parallel branches at once."
)
TRIALS_HELP = (
    f"Candidates to train. Left empty: {DEFAULT_TRIALS}, or as many as a greedy search or a "
    "budget of time allows."
)


def search_form() -> None:
    first, second, third, fourth, fifth, last = st.columns(
        [2.8, 2.4, 1.5, 1.3, 1.3, 1.2], vertical_alignment="bottom"
    )
    with first:
        names = [name for name in network_names() if not is_library_name(name)]
        name = choose("Network", names, "search-network", DRAFT, format_func=network_label)
        match_data_to_networks([name])
    with second:
        data = pick_data()
    with third:
        choose(
            "Method",
            list(METHODS),
            OPTION + "method",
            Options().method,
            format_func=METHODS.__getitem__,
            help=METHOD_HELP,
        )
    fourth.number_input("Trials", 1, MOST_TRIALS, None, help=TRIALS_HELP, **_blank("trials"))
    fifth.text_input("Most MACs", help="As in 5M.", **_blank("max_macs", "no limit"))
    pressed = last.button("Search", type="primary", icon=":material/play_arrow:", width="stretch")
    with st.container(), showing_errors():
        row = st.container(horizontal=True, vertical_alignment="center", gap="small")
        with row:
            spaces = pick_spaces()
            marking = st.toggle("Marks", key="show-marks")
            more = st.toggle("Limits and budget", key="show-limits")
            recipe = st.toggle(recipe_summary(), key="show-recipe")
        if more:
            with st.container(border=True):
                _limits_and_budget()
        net = searchable(source_of(name))
        if recipe:
            with st.container(border=True):
                recipe_form([net], data)
        if marking:
            with st.container(border=True):
                marks_form(net, spaces)
        row.caption(_summary(Space.of(net, spaces, own_marks(net))), width="content")
        if pressed:
            marks = own_marks(net)
            request = SearchRequest(net, data, current_recipe(), _options(), spaces, marks)
            with st.spinner("Checking the candidates against the limits…"):
                remember(SEARCH, session().submit(request)[0].id)
            remember(DATA, data)


def _limits_and_budget() -> None:
    columns = st.columns(6, vertical_alignment="bottom")
    columns[0].text_input("Most parameters", help="As in 250k.", **_blank("max_params", "no limit"))
    help = "In PyTorch, for one image on one thread. Every candidate is timed."
    columns[1].text_input("Most latency (ms)", help=help, **_blank("max_latency", "no limit"))
    columns[2].number_input("Seconds in all", 1, 10**7, None, **_blank("seconds", "no limit"))
    help = "Left empty, a fifth of the recipe's."
    columns[3].number_input(
        "Epochs a trial", 0.01, 10_000.0, None, 0.5, "%g", help=help, **_blank("epochs")
    )
    help = "The greedy search takes the cheapest candidate within this share of the best accuracy."
    columns[4].number_input(
        "Tolerance",
        0.0,
        0.99,
        step=0.01,
        format="%g",
        help=help,
        disabled=_value("method") != "greedy",
        **_option("tolerance"),
    )
    columns[5].number_input("Seed", 0, 10**9, **_option("seed"))
    with st.container(horizontal=True):
        st.toggle("Stop poor trials early", **_option("early_stopping"))
        help = "Widens or narrows each candidate, so that only their shapes compete."
        st.toggle("Scale every candidate to the limit on MACs", help=help, **_option("fill"))


def _summary(space: Space) -> str:
    """It names the options that are folded away, so that none acts unseen."""
    hidden = _options().model_dump(exclude={"method", "trials", "max_macs"}, exclude_defaults=True)
    changed = f" · changed: {', '.join(hidden).replace('_', ' ')}" if hidden else ""
    return (f"{count_text(space.size)} candidates" if space.marks else "Nothing marked") + changed


def _options() -> Options:
    return read_options(**{key: _value(key) for key in Options.model_fields})


def _value(key: str) -> Any:
    return remembered(OPTION + key, Options.model_fields[key].default)


def _option(key: str) -> dict[str, Any]:
    return following(OPTION + key, _value(key))


def _blank(key: str, meaning: str = "auto") -> dict[str, Any]:
    return _option(key) | {"placeholder": meaning}
