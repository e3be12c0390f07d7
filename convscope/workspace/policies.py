"""Augmentation policies by name: those that ship, those that were saved, and those of searches."""

from collections.abc import Mapping
from itertools import chain, count
from pathlib import Path
from typing import Any

from convscope.data.augmentation.options import PUBLISHED
from convscope.data.augmentation.policy import (
    MAX_FILE_BYTES,
    MAX_NAME,
    Policy,
    read_policy,
    shipped_policies,
)
from convscope.errors import InputError, suggestion
from convscope.search.augmentation.record import RECORD, STRATEGIES, Record
from convscope.workspace.run import Kind, Run
from convscope.workspace.workspace import Workspace

PolicyName = str | Path | Policy


def all_policies(workspace: Workspace) -> dict[str, Policy]:
    saved = workspace.policies.all()
    return shipped_policies() | {name: Policy.model_validate_json(saved[name]) for name in saved}


def save(workspace: Workspace, policy: Policy) -> Policy:
    """Saves a policy under its name, which must not be that of another."""
    known = all_policies(workspace)
    if _clashes(policy, known):
        raise InputError(f"Another policy is called `{policy.name}`. Choose a different name.")
    if policy.name not in known:
        text = policy.model_dump_json()
        workspace.require_room(len(text))
        workspace.policies.put(policy.name, text)
    return policy


def with_free_name(workspace: Workspace, policy: Policy) -> Policy:
    """The policy, with a number after its name if another has that name."""
    known = all_policies(workspace)
    stem = policy.name[: MAX_NAME - 5]
    numbered = (policy.named(f"{stem}-{number}") for number in count(2))
    return next(named for named in chain([policy], numbered) if not _clashes(named, known))


def delete(workspace: Workspace, name: str) -> None:
    """Runs that used the policy keep their own copy."""
    if workspace.policies.get(name) is not None:
        workspace.policies.delete(name)
    elif name in (*PUBLISHED, *shipped_policies()):
        raise InputError(f"`{name}` ships with Convscope and cannot be deleted.")
    else:
        nearest = suggestion(name, workspace.policies.all())
        raise InputError(f"There is no saved policy `{name}`.{nearest}")


def record_of(workspace: Workspace, run: Run) -> Record:
    if run.kind is not Kind.POLICY:
        raise InputError(f"`{run.id}` is not a search for a policy.")
    return Record.model_validate_json(workspace.runs.path(run.id, RECORD).read_bytes())


def find_policy(workspace: Workspace, name: PolicyName) -> Policy:
    """By its name or its file, or as `RUN` or `RUN:random` for what a search has found."""
    if isinstance(name, Policy):
        return name
    text = str(name)
    known = all_policies(workspace)
    if text in known:
        return known[text]
    if text in PUBLISHED:
        raise InputError(f"`{text}` is a choice in a recipe, and not a searched policy.")
    run_id, _, wanted = text.partition(":")
    if run := workspace.runs.find(run_id):
        for strategy in STRATEGIES:
            if strategy == (wanted or "ppo"):
                return record_of(workspace, run).policy(strategy)
        raise InputError(f"A search has no strategy `{wanted}`.{suggestion(wanted, STRATEGIES)}")
    path = Path(text)
    if not workspace.takes_paths or not (isinstance(name, Path) or path.suffix.lower() == ".json"):
        raise InputError(f"There is no policy `{text}`.{suggestion(text, [*PUBLISHED, *known])}")
    path = path.expanduser()
    if not path.is_file():
        raise InputError(f"There is no file `{text}`.")
    with path.open("rb") as file:
        return read_policy(file.read(MAX_FILE_BYTES + 1), path.name)


def with_whole_policy(workspace: Workspace, options: Mapping[str, Any]) -> dict[str, Any]:
    """A recipe's options, with the policy itself where they name one."""
    name = options.get("policy")
    if not isinstance(name, str | Path) or name in PUBLISHED:
        return dict(options)
    return {**options, "policy": find_policy(workspace, name)}


def _clashes(policy: Policy, known: Mapping[str, Policy]) -> bool:
    namesake = known.get(policy.name, policy)
    return policy.name in PUBLISHED or namesake.sub_policies != policy.sub_policies
