"""One policy: what it does to sample images, and the ways to keep and use it."""

from contextlib import suppress

import numpy as np
import streamlit as st

from components.common.choices import choose, remember
from components.common.files import file_name
from components.common.messages import plain, reporting_errors
from components.common.run_controls import action
from components.common.server import workspace
from components.data.strips import A_ROW, strip
from components.search.policy_form import POLICY
from components.search.policy_progress import TITLES, shown_record
from components.train.recipe_form import current_recipe, use_policy
from convscope.data.augmentation.policy import MAX_NAME, Policy, read_policy, shipped_policies
from convscope.data.augmentation.samples import photo_samples, under_each_sub_policy
from convscope.errors import InputError
from convscope.search.augmentation.record import STRATEGIES
from convscope.search.augmentation.space import SUB_POLICIES
from convscope.workspace import Run, policies

SAVED = "saved:"


def policy_panel(run: Run | None) -> None:
    record = shown_record(run)
    found: dict[str, Policy] = {key: record.policy(key) for key in STRATEGIES if record.of(key)}
    found |= {SAVED + name: kept for name, kept in policies.all_policies(workspace()).items()}
    with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"):
        chosen = choose(
            "Policy", list(found), POLICY, next(iter(found)), format_func=_label, width=380
        )
        policy = found[chosen]
        _actions(policy, chosen.startswith(SAVED) and policy.name not in shipped_policies())
    st.caption(
        f"{plain(policy.about)} Each training image gets one sub-policy at random. A change has a "
        "strength from 0 to 9, and a chance of being made."
    )
    _samples(policy, run)


def _label(choice: str) -> str:
    return f"this search: {TITLES[choice]}" if choice in TITLES else choice.removeprefix(SAVED)


def _actions(policy: Policy, deletable: bool) -> None:
    if str(current_recipe().policy) == str(policy):
        st.button("In the recipe: take it out", on_click=use_policy, args=("none",))
    else:
        help = "Your next runs on the Train page use it."
        st.button("Use in the recipe", on_click=use_policy, args=(policy,), help=help)
    with st.popover("Save"):
        key = f"policy-name-{policy}"
        st.text_input("Name", policy.name, max_chars=MAX_NAME, key=key)
        action("Save the policy", lambda: _save(policy.named(st.session_state[key])))
    st.download_button(
        "Download",
        policy.file(),
        file_name(policy.name, ".json"),
        on_click="ignore",
        icon=":material/download:",
    )
    with st.popover("Upload", icon=":material/upload:"):
        st.file_uploader("A policy's file", "json", key="policy-file", on_change=_take_file)
    if deletable:
        with st.popover("Forget", key=f"forget-{policy}"):
            st.caption("Runs that used it keep their own copy.")
            action("Delete this policy", lambda: policies.delete(workspace(), policy.name))


def _save(policy: Policy) -> None:
    remember(POLICY, SAVED + policies.save(workspace(), policy).name)
    st.toast(f"Saved {plain(policy.name)}", icon=":material/check:")


def _take_file() -> None:
    upload = st.session_state["policy-file"]
    if upload is not None:
        with reporting_errors():
            _save(policies.with_free_name(workspace(), read_policy(upload.getvalue(), upload.name)))


def _samples(policy: Policy, run: Run | None) -> None:
    images = _images(run)
    count = len(policy.sub_policies)
    rows = st.container(gap="xsmall")
    whole = count <= SUB_POLICIES or st.toggle(f"Show all {count} sub-policies", key="policy-whole")
    shown = policy.sub_policies[: count if whole else SUB_POLICIES]
    with rows:
        strip("**Original**", images)
        for (first, then), row in zip(shown, under_each_sub_policy(policy, images), strict=False):
            strip(f":small[{first}]  \n:small[{then}]", row)


def _images(run: Run | None) -> np.ndarray:
    """From the search's own data where that is at hand, and otherwise the photos that ship."""
    store = workspace().data
    with suppress(InputError):  # a folder may have been emptied since
        if run and store.is_at_hand(run.data_reference):
            return store.load(run.data_reference).splits["train"].sample(A_ROW).images
    return photo_samples(A_ROW)
