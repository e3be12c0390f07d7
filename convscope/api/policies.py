from convscope.api.inputs import Data, described, opened, reference_of
from convscope.api.session import Session, Watch
from convscope.data.augmentation.policy import Policy
from convscope.data.builtin.catalogue import DEFAULT
from convscope.jobs.kinds.policy.planning import CHILD, PolicyRequest
from convscope.search.augmentation.record import Record, Settings
from convscope.validation import located
from convscope.workspace import Run, Workspace, policies
from convscope.workspace.lookup import Name
from convscope.workspace.policies import PolicyName


def search_policy(
    data: Data = DEFAULT,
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
    with located():
        settings = Settings.model_validate(budget)
    workspace = workspace or Workspace()
    given = opened(data)
    request = PolicyRequest(described(child, given), reference_of(workspace, given), settings, seed)
    with Session(workspace, ray) as session:
        return session.run(request, watch)[0]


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
