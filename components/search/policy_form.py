"""What to search a policy for, and the button that starts it."""

import streamlit as st

from components.common.choices import choose, following, remember, remembered
from components.common.data_picker import pick_data
from components.common.messages import showing_errors
from components.common.networks import network_label, network_names, source_of
from components.common.server import session
from convscope.api.requests import CHILD, PolicyRequest
from convscope.search.augmentation.record import Settings

SEARCH, POLICY = "policy-search", "policy"


def policy_search_form() -> None:
    first, second, *numbers, last = st.columns(
        [2.4, 2.4, 1.4, 1.4, 1.4, 1.4, 1.3], vertical_alignment="bottom"
    )
    with first:
        data = pick_data()
    with second:
        child = choose(
            "Child model",
            network_names(),
            "policy-child",
            CHILD,
            format_func=network_label,
            help="It is trained anew under each policy. Its validation accuracy is the reward.",
        )
    budget = {
        name: column.number_input(
            name.title(),
            1,
            10_000 if name == "epochs" else None,
            help=field.description,
            **following(f"policy-{name}", remembered(f"policy-{name}", field.default)),
        )
        for column, (name, field) in zip(numbers, Settings.model_fields.items(), strict=False)
    }
    seed = numbers[-1].number_input(
        "Seed", 0, **following("policy-seed", remembered("policy-seed", 0))
    )
    pressed = last.button(
        "Search", type="primary", icon=":material/play_arrow:", width="stretch", key="policy-start"
    )
    with st.container(), showing_errors():
        if pressed:
            request = PolicyRequest(source_of(child), data, Settings(**budget), seed)
            remember(SEARCH, session().submit(request)[0].id)
            remember(POLICY, None)
