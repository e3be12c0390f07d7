import dataclasses
import pickle
from statistics import fmean

import numpy as np
import pytest
import torch

from convscope import cli
from convscope.architecture import Architecture, gallery
from convscope.data.dataset import DataSet
from convscope.errors import InputError
from convscope.jobs.kinds.policy.job import make_job
from convscope.jobs.kinds.policy.planning import PolicyRequest
from convscope.jobs.protocol import File, Orders
from convscope.search.augmentation.proposing import Proposer
from convscope.search.augmentation.record import Child, Record, Settings
from convscope.search.augmentation.space import sub_policies_of
from convscope.studies.policy_verdict import controller_verdict
from convscope.workspace import Status
from convscope.workspace.policies import find_policy, record_of

CHILD = Architecture.from_data(
    {"input": [3, 8, 8], "layers": [{"block": "conv", "channels": 8}, "classifier"]}
)
TOKEN = Settings(children=8, images=100, epochs=1)


@pytest.fixture(autouse=True)
def one_thread():
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(before)


def searched(reward, children):
    record, proposer = Record(data="d", network="n", settings=Settings(), seed=0), Proposer(0)
    for _ in range(2 * children):
        strategy, decisions = proposer.next(record)
        changes = [change for pair in sub_policies_of(decisions) for change in pair]
        child = Child(strategy=strategy, decisions=decisions, accuracy=fmean(map(reward, changes)))
        record = record.model_copy(update={"children": (*record.children, child)})
    return record


def test_the_controller_learns_what_is_rewarded():
    liked = ("rotate", "invert", "cutout", "colour")
    record = searched(lambda change: change.operation in liked, 80)
    ppo, random = (fmean(record.accuracies(name)[-20:]) for name in ("ppo", "random"))
    assert random == pytest.approx(0.25, abs=0.08) and ppo > 0.6
    assert "is better than random search" in controller_verdict(record)
    best = max(record.of("ppo"), key=lambda child: child.accuracy)
    merged = record.policy().sub_policies
    assert len(merged) == 25 and merged[:5] == best.sub_policies


def test_rewards_that_are_only_noise_make_no_winner():
    noise = np.random.default_rng(0)
    assert "within noise" in controller_verdict(searched(lambda _: noise.random(), 12))
    assert "too few children" in controller_verdict(searched(lambda _: 0, 1))


WAITING = {"fingerprint": "", "status": Status.STOPPED}  # since no queue owns them


def work(workspace, run, data, stop_after=None):
    """The job is sent its data and is copied, as on a cluster."""
    job = pickle.loads(pickle.dumps(make_job(workspace, workspace.runs.get(run.id), data, 1)))
    for event in job.events(lambda: Orders(stop=job.record.done == stop_after)):
        if isinstance(event, File):
            workspace.runs.write(run.id, event.name, event.content)
        else:
            workspace.runs.update(run.id, event.changes)
    return workspace.runs.get(run.id).status


def test_a_search_resumes_exactly_and_ignores_the_test_split(workspace, small_data, capsys):
    planned = [PolicyRequest(CHILD, str(small_data), TOKEN).plan(workspace)[0] for _ in range(2)]
    workspace.runs.add([(run.model_copy(update=WAITING), files) for run, files in planned], None)
    (unbroken, _), (broken, _) = planned
    data = workspace.data.load(small_data)
    assert work(workspace, unbroken, data) is Status.FINISHED

    test = dataclasses.replace(data.splits["test"], labels=data.splits["test"].labels * 0)
    spoiled = DataSet(data.outline, {**data.splits, "test": test})
    workspace.runs.update(broken.id, {"setup": workspace.runs.get(unbroken.id).setup})
    assert work(workspace, broken, spoiled, stop_after=12) is Status.STOPPED
    assert record_of(workspace, broken).done == 12
    assert work(workspace, broken, spoiled) is Status.FINISHED
    first, second = (record_of(workspace, run) for run in (unbroken, broken))
    assert (first.baseline, first.children) == (second.baseline, second.children)
    assert len(first.of("ppo")) == len(first.of("random")) == 8
    assert len({child.accuracy for child in first.children}) > 1

    assert find_policy(workspace, f"{broken.id}:random") == first.policy("random") != first.policy()
    assert cli.run(["policy", "report", broken.id]) == 0
    assert "Over the last 4 children of each" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("child", "budget", "reason"),
    [
        ("tiny-plain", {"children": 7}, "from 8 to 1,000 children"),
        ("tiny-plain", {"images": 5}, "from 5 training images"),
        ("tiny-plain", {"epochs": 0.1}, "needs 10 steps .* gives it 2"),
        ("tiny-plain", {"children": 1000, "epochs": 10_000}, "past the limit"),
        ("timm:resnet18", {}, "learn from scratch"),
        ("tiny-yolo", {}, "is a detector"),
    ],
)
def test_an_impossible_search_is_refused(workspace, small_data, child, budget, reason):
    source = gallery.load(child) if child in gallery.names() else child
    with pytest.raises(InputError, match=reason):
        PolicyRequest(source, str(small_data), Settings(**budget)).plan(workspace)[0]
