"""Puts the report together. A picture that fails costs only that picture."""

from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import matplotlib
from jinja2 import Environment, PackageLoader, StrictUndefined

from foldwise.errors import one_line
from foldwise.evaluation import diagnostics
from foldwise.evaluation.importance import importances
from foldwise.evaluation.outcome import Outcome
from foldwise.finishing.serving import Served
from foldwise.notes import Note, warning
from foldwise.predictor.model import quietly
from foldwise.report import components, fit, geometry, leaderboard, mistakes, reliance
from foldwise.report.blocks import Block, Subject
from foldwise.report.charts import STYLE
from foldwise.result import Result, format_score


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


def _known(future: Future[Any] | None) -> Any:
    return None if future is None or future.exception() else future.result()


def _sections(draw: _Drawing) -> tuple[dict[str, list[Block]], str | None]:
    folds = draw.subject.outcome.folds
    winner = draw.subject.outcome.ranking.winner
    if winner.name == "baseline":
        return {"errors": draw(mistakes.confusion, mistakes.residuals)} | _general(draw), None
    single = draw.subject.single
    # Workers refit the winner while this thread draws.
    with ThreadPoolExecutor() as threads:
        shuffled = threads.submit(importances, folds, winner)
        curve = threads.submit(diagnostics.learning_curve, folds, single)
        parts = threads.submit(diagnostics.bias_variance, folds, single)
        sections = _general(draw)
        errors = draw(mistakes.confusion, mistakes.curves, mistakes.residuals)
        relied = draw(reliance.coefficients, reliance.marking_words)
        complexity = draw(fit.complexity)
    leading = [] if _known(shuffled) is None else list(shuffled.result().index)
    sections["errors"] = errors + draw(mistakes.worst_rows, given=leading)
    sections["reliance"] = draw(reliance.importance, given=shuffled) + relied
    sections["fit"] = (
        draw(fit.learning_curve, given=curve)
        + draw(fit.bias_and_variance, given=parts)
        + complexity
    )
    return sections, diagnostics.advice(folds, single, _known(curve), _known(parts))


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
) -> tuple[str, list[Note]]:
    """The page, and a note for each picture that it lacks."""
    table = outcome.data.table
    draw = _Drawing(Subject(outcome, served))
    with quietly(), matplotlib.rc_context(STYLE):
        sections, advice = _sections(draw)
    loader = PackageLoader("foldwise.report")
    templates = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    page = templates.get_template("report.html").render(
        result=result,
        origin=table.origin,
        target=outcome.data.target.name,
        folds=len(outcome.split.folds),
        baseline=outcome.ranking.baseline.cv[result.metric],
        validation=validation,
        sections=sections,
        advice=advice,
        lost=draw.lost,
        format_score=format_score,
    )
    return page, draw.lost
