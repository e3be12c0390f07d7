"""The methods alone, against scores that are a known function of the candidate."""

from statistics import fmean

from convscope.architecture import gallery
from convscope.search.networks.greedy import greedy, most_trials, steps
from convscope.search.networks.record import Branch, Look, State, Trial
from convscope.search.networks.sampling import grid, sampled
from convscope.search.networks.space import Space
from convscope.search.networks.stopping import is_poor

PLAIN = gallery.load("tiny-plain")


def drive(proposals, judge, most=1000):
    """The distinct trials, and what the method returned."""
    trials, trial = {}, None
    try:
        while sum(t.state is not State.REJECTED for t in trials.values()) < most:
            picks = proposals.send(trial)
            fields = {"state": State.FINISHED, "macs": 1 + sum(picks)} | judge(picks)
            trial = trials.setdefault(picks, Trial(number=len(trials) + 1, picks=picks, **fields))
    except StopIteration as end:
        return list(trials.values()), end.value
    return list(trials.values()), None


def test_greedy_takes_the_cheapest_within_the_tolerance():
    space = Space.of(PLAIN, rules=["stem.kernel=1,3,5,7", "block1.kernel=1,3,5,7"])

    def judge(picks):
        return {"accuracy": (0.5, 0.87, 0.9, 0.89)[picks[0]] * (0.5, 0.6, 0.7, 1)[picks[1]]}

    trials, chosen = drive(greedy(space, (1, 1), 0.05), judge)
    assert chosen.picks == (1, 3) and len(trials) == most_trials(space) == 7
    assert drive(greedy(space, (1, 1), 0), judge)[1].picks == (2, 3)


def test_greedy_advances_branches_together_and_judges_each_alone():
    space = Space.of(gallery.load("poss-cnn"), ["kernels"])
    assert [[space.marks[i].layers[0] for i in step] for step in steps(space)] == [
        ["y1_conv1", "y2_conv1", "y3_conv1"], ["y2_conv2", "y3_conv2"], ["y3_conv3"],
    ]  # fmt: skip
    wanted = (4, 0, 3, 2, 4, 0)

    def judge(picks):
        right = {"y1": 0, "y2": 0, "y3": 0}
        for mark, pick, best in zip(space.marks, picks, wanted, strict=True):
            right[mark.layers[0][:2]] += pick == best
        branches = {end: Branch(accuracy=0.5 + n / 10, macs=1) for end, n in right.items()}
        return {"accuracy": 0.9, "branches": branches}

    trials, chosen = drive(greedy(space, space.own_picks, 0.05), judge)
    assert chosen.picks == wanted and len(trials) <= most_trials(space) == 15


def test_the_grid_and_random_search_both_exhaust_a_small_space():
    space = Space.of(PLAIN, rules=["stem.kernel=1,3,5", "block1.activation=relu,silu"])
    for proposals in (grid(space, (1, 0), 0), sampled(space, (1, 0), 0, bayesian=False)):
        trials, _ = drive(proposals, lambda picks: {"accuracy": 0.5})
        assert len(trials) == 6 and trials[0].picks == (1, 0)


def test_bayesian_search_beats_random_search_against_a_limit():
    space = Space.of(PLAIN, ["kernels"])

    def judge(picks):
        merit = 0.5 + (picks[0] + picks[1] - picks[2] - picks[3]) / 20
        return {"state": State.REJECTED} if sum(picks) > 12 else {"accuracy": merit}

    def late_mean(bayesian):
        trials, _ = drive(sampled(space, space.own_picks, 0, bayesian), judge, most=30)
        return fmean([trial.accuracy for trial in trials if trial.accuracy][-15:])

    assert late_mean(True) > late_mean(False) + 0.1


def test_sampling_finds_the_few_candidates_that_a_tight_limit_leaves():
    space = Space.of(PLAIN, ["kernels"])

    def judge(picks):
        return {"state": State.REJECTED} if sum(picks) > 1 else {"accuracy": 0.5}

    trials, _ = drive(sampled(space, (0,) * 6, 0, bayesian=False), judge, most=4)
    assert sum(trial.state is State.FINISHED for trial in trials) == 4


def test_a_trial_is_poor_only_if_behind_enough_peers_on_both_counts():
    def trial(training, validation, macs=100):
        looks = (Look(training=training, validation=validation),)
        return Trial(number=1, picks=(), state=State.RUNNING, macs=macs, looks=looks)

    peers = [trial(0.6, 0.6), trial(0.7, 0.7), trial(0.8, 0.8)]
    assert is_poor(trial(0.68, 0.68), peers)
    assert not is_poor(trial(0.68, 0.68), peers, tolerance=0.05)
    assert not is_poor(trial(0.1, 0.75), peers) and not is_poor(trial(0.75, 0.1), peers)
    assert not is_poor(trial(0.1, 0.1), peers[:2])
    assert not is_poor(trial(0.1, 0.1, macs=10), peers)
