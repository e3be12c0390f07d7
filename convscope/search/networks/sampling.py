"""Grid, random and Bayesian search, through Optuna.

Each yields candidates and is sent their trials. The same seed and results give the same
candidates, so a search resumes by being told its old trials again.
"""

import random
from collections.abc import Generator

import optuna
from optuna.samplers import GridSampler, RandomSampler, TPESampler
from optuna.trial import TrialState

from convscope.search.networks.record import State, Trial
from convscope.search.networks.space import Picks, Space, changed

RANDOM_AT_FIRST = 6  # trials, before there is enough to model
DRAWS = 24  # among which the Bayesian model picks the most promising
# After so many candidates in a row that were rejected or not new: try next to one that trained,
# and then give up.
MISSES_TO_STRAY, MISSES_TO_END = 30, 150
Proposals = Generator[Picks, Trial, None]


def grid(space: Space, start: Picks, seed: int) -> Proposals:
    """Every candidate, shuffled, so that a budget which ends early has not seen only one corner."""
    yield start
    positions = {str(i): list(range(len(mark.values))) for i, mark in enumerate(space.marks)}
    study = _study(GridSampler(positions, seed))
    for left in reversed(range(space.size)):
        asked, picks = _ask(study, space)
        trial = yield picks
        if left:  # told of its last point, the sampler would stop a loop that is not running
            _tell(study, asked, trial)


def sampled(space: Space, start: Picks, seed: int, bayesian: bool) -> Proposals:
    chance = random.Random(seed)
    study = _study(RandomSampler(seed))
    trained: dict[int, Picks] = {}
    seen: set[Picks] = set()
    misses = 0
    while misses < MISSES_TO_END and len(seen) < space.size:
        if not seen:
            _enqueue(study, start)
        elif misses >= MISSES_TO_STRAY and trained:
            _enqueue(study, _neighbour(space, chance.choice(list(trained.values())), chance))
        if bayesian:
            # The model is not told of misses, so it is made less sure of itself with each one.
            study.sampler = TPESampler(
                n_startup_trials=RANDOM_AT_FIRST,
                n_ei_candidates=max(1, DRAWS >> misses),
                seed=chance.getrandbits(31),
            )
        asked, picks = _ask(study, space)
        seen.add(picks)
        trial = yield picks
        if trial.state is State.REJECTED or trial.number in trained:
            misses += 1
            study.tell(asked, state=TrialState.FAIL)
        else:
            misses = 0
            trained[trial.number] = picks
            _tell(study, asked, trial)


def _study(sampler: optuna.samplers.BaseSampler) -> optuna.Study:
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    return optuna.create_study(direction="maximize", sampler=sampler)


def _enqueue(study: optuna.Study, picks: Picks) -> None:
    study.enqueue_trial({str(position): pick for position, pick in enumerate(picks)})


def _neighbour(space: Space, picks: Picks, chance: random.Random) -> Picks:
    position = chance.randrange(len(picks))
    return changed(picks, {position: chance.randrange(len(space.marks[position].values))})


def _ask(study: optuna.Study, space: Space) -> tuple[optuna.Trial, Picks]:
    asked = study.ask()
    return asked, tuple(
        asked.suggest_int(str(position), 0, len(mark.values) - 1)
        if mark.ordered
        else asked.suggest_categorical(str(position), range(len(mark.values)))
        for position, mark in enumerate(space.marks)
    )


def _tell(study: optuna.Study, asked: optuna.Trial, trial: Trial) -> None:
    """One that did not finish ranks below all that did, and the lower the sooner it ended."""
    if trial.state is State.FINISHED:
        study.tell(asked, trial.accuracy)
        return
    for step, look in enumerate(trial.looks):
        asked.report(look.validation, step)
    study.tell(asked, state=TrialState.PRUNED)
