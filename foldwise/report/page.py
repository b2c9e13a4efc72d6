"""Puts the report together. A picture that fails costs only that picture."""

from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import matplotlib
from jinja2 import Environment, PackageLoader, StrictUndefined

from foldwise.errors import one_line
from foldwise.evaluation import diagnostics
from foldwise.evaluation.advice import advice
from foldwise.evaluation.importance import importances
from foldwise.evaluation.outcome import Outcome
from foldwise.finishing.blending import finished
from foldwise.finishing.serving import Served
from foldwise.notes import Note, warning
from foldwise.predictor.model import quietly
from foldwise.report import (
    components,
    fit,
    geometry,
    leaderboard,
    mistakes,
    outcomes,
    probabilities,
    reliance,
    terms,
    words,
)
from foldwise.report.blocks import Block, Subject
from foldwise.report.charts import STYLE
from foldwise.result import Result, format_score

_TEMPLATES = Environment(
    loader=PackageLoader("foldwise.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
)
_MAIN_SECTIONS = ("leaderboard", "errors", "reliance")


@dataclass(frozen=True)
class Report:
    page: str
    plots: dict[str, str]  # the main pictures by title, each as a page of its own
    lost: list[Note]  # a note for each picture that it lacks


class _Drawing:
    def __init__(self, subject: Subject) -> None:
        self.subject = subject
        self.lost: list[Note] = []

    def __call__(self, *pictures: Callable[..., Iterable[Block]], given: Any = None) -> list[Block]:
        blocks: list[Block] = []
        for picture in pictures:
            try:
                numbers = (
                    []
                    if given is None
                    else [given.result() if isinstance(given, Future) else given]
                )
                blocks.extend(picture(self.subject, *numbers))
            except Exception as error:
                name = picture.__name__.replace("_", " ")
                text = f'The report lacks the picture "{name}": {one_line(error)}.'
                self.lost.append(warning("picture_failed", text))
        return blocks


def _known(future: Future[Any]) -> Any:
    return None if future.exception() else future.result()


def _sections(draw: _Drawing) -> tuple[dict[str, list[Block]], str | None]:
    """The pictures of each section, and the advice."""
    subject = draw.subject
    folds = subject.outcome.folds
    ranking = subject.outcome.ranking
    # To explain a model that may be mere luck would lend it credit.
    if subject.is_small or not ranking.beats_baseline:
        sections = _general(draw)
        sections["errors"] = draw(mistakes.confusion, mistakes.residuals)
        sections["fit"] = draw(fit.complexity)
        return sections, None
    # Workers refit the winner while this thread draws.
    with ThreadPoolExecutor() as threads:
        shuffled = threads.submit(
            lambda: importances(folds, finished(folds, ranking.winner, ranking.metric))
        )
        curve = threads.submit(diagnostics.learning_curve, folds, subject.single)
        parts = threads.submit(diagnostics.bias_variance, folds, subject.single)
        sections = _general(draw)
        errors = draw(
            mistakes.confusion,
            probabilities.misses_and_false_alarms,
            probabilities.calibration,
            mistakes.curves,
            mistakes.residuals,
        )
        relied = draw(words.marking_words, reliance.coefficients, reliance.members)
        complexity = draw(fit.complexity)
    leading = [] if _known(shuffled) is None else list(shuffled.result().index)
    sections["errors"] = errors + draw(mistakes.worst_rows, given=leading)
    columns = draw(reliance.importance, outcomes.outcome_by_column, given=shuffled)
    sections["reliance"] = columns + relied
    sections["fit"] = (
        draw(fit.learning_curve, given=curve)
        + draw(fit.bias_and_variance, given=parts)
        + complexity
    )
    return sections, advice(subject.single, _known(curve), _known(parts))


def _general(draw: _Drawing) -> dict[str, list[Block]]:
    """What doesn't depend on the winner. With only the baseline, there is nothing to compare."""
    if len(draw.subject.outcome.ranking.entries) < 2:
        return {}
    return {
        "leaderboard": draw(leaderboard.fold_scores, leaderboard.training_against_validation),
        "more": draw(
            geometry.regions,
            geometry.perceptron_steps,
            geometry.margin,
            geometry.fitted_curves,
            geometry.descents,
            components.principal_components,
            components.denoising,
        ),
    }


def write_report(
    outcome: Outcome, served: Served, result: Result, validation: dict[str, Any]
) -> Report:
    """The page, with everything in it that it shows."""
    subject = Subject(outcome, served)
    draw = _Drawing(subject)
    with quietly(), matplotlib.rc_context(STYLE):
        sections, sentences = _sections(draw)
    page = _TEMPLATES.get_template("report.html").render(
        result=result,
        written=datetime.now().astimezone(),
        origin=outcome.data.table.origin,
        target=outcome.data.target.name,
        folds=len(outcome.split.folds),
        in_practice=probabilities.in_practice(subject),
        is_small=subject.is_small,
        higher_is_better=outcome.metric.sign > 0,
        baseline=outcome.ranking.baseline.cv[result.metric],
        summaries={entry.name: entry.algorithm.summary for entry in outcome.ranking.entries},
        terms=terms,
        validation=validation,
        sections=sections,
        advice=sentences,
        lost=draw.lost,
        format_score=format_score,
    )
    alone = _TEMPLATES.get_template("plot.html")
    main = [block for key in _MAIN_SECTIONS for block in sections.get(key, [])]
    plots = {block.title: alone.render(block=block) for block in main if block.kind != "table"}
    return Report(page, plots, draw.lost)
