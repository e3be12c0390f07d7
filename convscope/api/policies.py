from pathlib import Path

from convscope.api.training import Watch
from convscope.data.augmentation.policy import Policy
from convscope.data.builtin.catalogue import DEFAULT
from convscope.jobs.kinds.policy.planning import CHILD, plan_policy_search
from convscope.jobs.scheduler.queue import Queue
from convscope.search.augmentation.record import Record, Settings
from convscope.validation import located
from convscope.workspace import Run, Workspace, policies
from convscope.workspace.lookup import Name, find_source
from convscope.workspace.policies import PolicyName


def search_policy(
    data: str | Path = DEFAULT,
    *,
    child: Name = CHILD,
    seed: int = 0,
    ray: str | None = None,
    watch: Watch = None,
    workspace: Workspace | None = None,
    **budget: float,
) -> Run:
    """Searches by PPO and at random, and returns the run once it has ended.

    `budget` may set `children` (for each strategy), and the `images` and `epochs` of a child.
    """
    workspace = workspace or Workspace()
    with located():
        settings = Settings.model_validate(budget)
    source, reference = find_source(workspace, child), workspace.data.resolve(data)
    planned = plan_policy_search(workspace, source, reference, settings, seed, local=ray is None)
    with Queue(workspace, ray) as queue:
        return queue.wait(queue.submit([planned]), watch)[0]


def policy_search_record(run: str | Run, *, workspace: Workspace | None = None) -> Record:
    """Every child that a search has scored so far."""
    workspace = workspace or Workspace()
    return policies.record_of(workspace, workspace.runs.get(run) if isinstance(run, str) else run)


def load_policy(policy: PolicyName | Run, *, workspace: Workspace | None = None) -> Policy:
    """By name or file, or from a search: its run for PPO's policy, or `"ID:random"`."""
    name = policy.id if isinstance(policy, Run) else policy
    return policies.find_policy(workspace or Workspace(), name)


def save_policy(
    policy: PolicyName | Run, name: str = "", *, workspace: Workspace | None = None
) -> Policy:
    """Keeps a policy in the workspace, under its own name unless another is given."""
    workspace = workspace or Workspace()
    found = load_policy(policy, workspace=workspace)
    return policies.save(workspace, found.named(name or found.name))


def list_policies(*, workspace: Workspace | None = None) -> list[Policy]:
    return list(policies.all_policies(workspace or Workspace()).values())


def delete_policy(name: str, *, workspace: Workspace | None = None) -> None:
    policies.delete(workspace or Workspace(), name)
