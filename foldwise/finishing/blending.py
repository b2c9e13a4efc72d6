"""Makes one leaderboard entry out of several: the blend, or a single algorithm once finished."""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np

from foldwise.algorithms.declaration import LOG_TARGET, Algorithm
from foldwise.algorithms.simple import BASELINE, BLEND
from foldwise.evaluation import entries
from foldwise.evaluation.entries import Entry
from foldwise.finishing.learning import Candidate, Learned, honest_predictions, learn
from foldwise.predictor.model import Model, quietly
from foldwise.predictor.predictions import Predictions
from foldwise.scoring.metrics import Metric, all_scores
from foldwise.search.fitting import Evaluated, Fitted
from foldwise.search.folds import Folds
from foldwise.search.race import enter
from foldwise.search.trials import Trial, summarised
from foldwise.search.tuning import Tuning, tune_all
from foldwise.workers.work import OUT_OF_TIME, Failure

_TRAINING_SCORES = 2000  # rows
_SHOWN_DECIMALS = 4


def tune_variants(folds: Folds, algorithms: Sequence[Algorithm], metric: Metric) -> list[Tuning]:
    """Tunes the further settings that these algorithms offer the blend."""
    problem = folds.problem
    variants = [
        replace(algorithm, asked={**algorithm.asked, **grid})
        for algorithm in algorithms
        if algorithm.variants and not algorithm.reason_to_skip(problem)
        for grid in algorithm.variants(problem)
    ]
    # The blend is weighted by log loss, which is also steadier than any count of errors.
    metric = metric.named("log_loss") if problem.n_classes else metric
    return tune_all(folds, [enter(folds, variant, metric, "race") for variant in variants])


def blend(
    folds: Folds, evaluated: Sequence[Entry], variants: Sequence[Tuning], metric: Metric
) -> Entry:
    """The blend of the entries and variants, with scores from folds that chose nothing."""
    plain = [entry.unfinished for entry in evaluated if entry.status == "ok"]
    candidates = [entry for entry in plain if entry.name != BASELINE.name]
    candidates += [Entry(tuning, is_variant=True) for tuning in variants if tuning.best]
    while candidates:
        learned = _learned(folds, candidates, metric)
        with ThreadPoolExecutor() as threads:
            members = [candidates[position] for position in learned.chosen]
            members = list(threads.map(lambda one: _with_model(folds, one), members))
        for position, member in zip(learned.chosen, members, strict=True):
            candidates[position] = member
        if all(member.status == "ok" for member in members):
            return _finished(folds, Tuning(BLEND, metric, ()), candidates, learned)
        candidates = [entry for entry in candidates if entry.status == "ok"]
    is_late = any(entry.out_of_time for entry in evaluated)
    failure = OUT_OF_TIME if is_late else Failure("no other algorithm has a model to blend")
    tuning = Tuning(BLEND, metric, (), failure=failure, skipped=True)
    return Entry(tuning, "skipped", failure.reason, is_late)


def finished(folds: Folds, entry: Entry, metric: Metric) -> Entry:
    """The entry with calibrated probabilities and a threshold. Numbers need at most bounds."""
    if entry.members or entry.status != "ok":
        return entry
    if not folds.data.labels and entry.algorithm.beyond != "curved":
        return replace(entry, members=((1.0, entry),))
    tuning = replace(entry.tuning, metric=metric)
    done = _finished(folds, tuning, [entry], _learned(folds, [entry], metric))
    return replace(done, reason=entry.reason, details=entry.details)


def weights_by_algorithm(members: Iterable[tuple[str, float]]) -> dict[str, float]:
    """The members' weights, added up for each algorithm, the heaviest first."""
    weights: dict[str, float] = {}
    for name, weight in members:
        weights[name] = round(weights.get(name, 0) + weight, 9)
    return {name: weights[name] for name in sorted(weights, key=lambda name: -weights[name])}


def candidates_of(tunings: Iterable[Tuning], forward: bool) -> list[Candidate]:
    """Those that have out-of-fold predictions. Under --time, all may follow a trend."""
    return [
        Candidate(
            tuning.out_of_fold,
            bool(tuning.setting.get(LOG_TARGET)),
            "straight" if forward else tuning.algorithm.goes_beyond(tuning.setting),
        )
        for tuning in tunings
        if tuning.out_of_fold
    ]


def _as_candidates(folds: Folds, entries: Sequence[Entry]) -> list[Candidate]:
    return candidates_of([entry.tuning for entry in entries], folds.split.forward)


def _learned(folds: Folds, candidates: Sequence[Entry], metric: Metric) -> Learned:
    with quietly():
        return learn(
            _as_candidates(folds, candidates),
            folds.data.y[folds.split.validated],
            metric,
        )


def _with_model(folds: Folds, entry: Entry) -> Entry:
    """A variant is trained only once it has been chosen."""
    if entry.evaluated:
        return entry
    return replace(entries.evaluate(folds, entries.train(folds, entry.tuning)), is_variant=True)


def _finished(folds: Folds, tuning: Tuning, candidates: Sequence[Entry], learned: Learned) -> Entry:
    members = [candidates[position] for position in learned.chosen]
    fits = [member.fitted for member in members if member.fitted]
    model = folds.model(
        [(one.algorithm, fit.estimator) for one, fit in zip(members, fits, strict=True)],
        learned.finish,
    )
    fitted = Fitted(None, max(fit.rows for fit in fits), sum(fit.seconds for fit in fits))
    weighted = tuple(zip(learned.finish.weights, members, strict=True))
    entry = Entry(tuning, fitted=fitted, model=model, members=weighted)
    setting = tuning.setting
    if tuning.algorithm is BLEND:
        shares = weights_by_algorithm((member.name, weight) for weight, member in weighted)
        setting = {name: round(share, _SHOWN_DECIMALS) for name, share in shares.items()}
    with quietly():
        return replace(
            entry,
            tuning=_scored_honestly(folds, tuning, setting, candidates),
            evaluated=_evaluated(folds, model, members, tuning.metric),
        )


def _scored_honestly(
    folds: Folds, tuning: Tuning, setting: dict[str, object], candidates: Sequence[Entry]
) -> Tuning:
    split = folds.split
    metric = tuning.metric
    y = split.data.y[split.validated]
    fold_of_row = split.fold_of_validated
    honest = honest_predictions(_as_candidates(folds, candidates), y, fold_of_row, metric)
    predicted = {}
    scores = {}
    for fold in range(len(split.folds)):
        rows = np.flatnonzero(fold_of_row == fold)
        predicted[fold] = honest[rows]
        scores[fold] = all_scores(y[rows], honest[rows], folds.problem.n_classes, metric)
    best = summarised(Trial(setting, scores=scores, predicted=predicted), folds, metric)
    best = replace(best, predicted={})
    return replace(tuning, trials=tuning.trials or (best,), best=best, out_of_fold=honest)


def _evaluated(folds: Folds, model: Model, members: Sequence[Entry], metric: Metric) -> Evaluated:
    assert model.finish
    data = folds.data
    n_classes = len(data.labels)
    rows = folds.split.train[:_TRAINING_SCORES]
    train = all_scores(data.y[rows], model.predictions(data.values.take(rows)), n_classes, metric)
    parts = [member.evaluated for member in members if member.evaluated]
    seconds = sum(part.seconds for part in parts)
    tested: list[Predictions] = [part.predicted for part in parts if part.predicted]
    if not tested:
        return Evaluated(train, {}, None, seconds)
    predicted = model.finish(tested)
    test = all_scores(data.y[folds.split.test], predicted, n_classes, metric)
    return Evaluated(train, test, predicted, seconds)
