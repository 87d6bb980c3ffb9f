"""Every fit that a study needs, each made once, on all cores."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import combinations

import numpy as np
from sklearn.utils.class_weight import compute_sample_weight

from sigterms.errors import SigtermsError
from sigterms.evaluation.cutoffs import best_cwa_cutoff
from sigterms.parallel import ordered_map
from sigterms.progress import Progress
from sigterms.resampling.learners import INAPPLICABLE, LEARNERS, Guess, Task
from sigterms.resampling.plan import Cases, Pair, Plan
from sigterms.samplers.base import THREAD_POOLS
from sigterms.samplers.registry import resample

Held = tuple[int, ...]
"""The folds that a fit does not see, in order."""


@dataclass
class Fits:
    """``folds`` holds the fold of each of ``rows``. ``refusals`` says why a sampler failed.

    A fold is encoded once and resampled once for all learners. A fold's threshold is chosen on
    scores for each other fold from a fit that saw neither, and that one fit serves both.
    """

    cases: Cases
    rows: np.ndarray
    folds: np.ndarray
    plan: Plan
    refusals: dict[str, str] = field(default_factory=dict)
    _guesses: dict[tuple[str, str, Held], Guess] = field(default_factory=dict)

    def run(self, progress: Progress) -> None:
        schedule = self._schedule()
        total = sum(map(len, schedule.values()))

        def work(job: tuple[str, Held, Task]) -> None:
            with THREAD_POOLS.limit(limits=1, user_api="openmp"):  # Each thread has its own.
                self._fit(*job)

        # One thread a fit: the cores are full, and sums then round alike on any number of them.
        with THREAD_POOLS.limit(limits=1):
            for done, _ in enumerate(ordered_map(work, self._jobs(schedule)), 1):
                progress(done / total)

    def guess(self, pair: Pair, fold: int) -> Guess:
        return self._guesses["none" if pair[0] == "threshold" else pair[0], pair[1], (fold,)]

    def cut_off(self, pair: Pair, fold: int) -> float:
        """The score above which the pair flags the fold's cases."""
        if pair[0] != "threshold":
            return 0.0
        scores = np.zeros(len(self.rows))
        for held in combinations(range(self.plan.folds), 2):
            if fold in held:
                scores[np.isin(self.folds, held)] = self._guesses[*pair, held].scores
        train = self.folds != fold
        return best_cwa_cutoff(self.cases.truth[self.rows[train]], scores[train], self.plan.weight)

    def _learners(self, sampler: str) -> list[str]:
        """Those to fit for a sampler. ``threshold`` scores test folds with ``none``'s fits."""
        askers = {"none", "threshold"} if sampler == "none" else {sampler}
        pairs = [pair for pair in self.plan.pairs() if pair not in INAPPLICABLE]
        return list(dict.fromkeys(learner for asker, learner in pairs if asker in askers))

    def _schedule(self) -> dict[Held, list[str]]:
        """The samplers to run with each set of folds held out."""
        folds = range(self.plan.folds)
        names = dict.fromkeys(["none", *self.plan.samplers])
        outer = [name for name in names if name != "threshold" and self._learners(name)]
        schedule: dict[Held, list[str]] = {(fold,): outer for fold in folds}
        if self._learners("threshold"):
            schedule |= {held: ["threshold"] for held in combinations(folds, 2)}
        return schedule

    def _jobs(self, schedule: dict[Held, list[str]]) -> Iterator[tuple[str, Held, Task]]:
        masks = (np.isin(self.folds, held) for held in schedule)
        splits = [(self.rows[~hidden], self.rows[hidden]) for hidden in masks]
        encoded = zip(schedule, splits, self.cases.encode(splits), strict=True)
        for held, (rows, _), (train, test, numeric) in encoded:
            task = Task(train, self.cases.truth[rows], test, numeric, self.plan.seed)
            for sampler in schedule[held]:
                yield sampler, held, task

    def _fit(self, sampler: str, held: Held, task: Task) -> None:
        try:
            train, truth = resample(sampler, task.train, task.truth, task.seed)
        except SigtermsError as error:
            self.refusals.setdefault(sampler, str(error))
            return
        weights = compute_sample_weight("balanced", truth) if sampler == "class_weight" else None
        task = replace(task, train=train, truth=truth, weights=weights)
        for learner in self._learners(sampler):
            self._guesses[sampler, learner, held] = LEARNERS[learner](task)
