"""A job that is retrained night after night, in memory: the gate, the search and the contest."""

from dataclasses import dataclass, field
from pathlib import Path

from support import finish

from foldwise import tasks
from foldwise.algorithms import algorithms_for
from foldwise.champion.contest import challenge
from foldwise.champion.describing import describe
from foldwise.champion.incumbent import Champion
from foldwise.errors import InputError
from foldwise.io.sources import read_source
from foldwise.python_jobs import job_for
from foldwise.schema.preparing import prepare
from foldwise.splitting.audit import audit
from foldwise.splitting.split import split_rows
from foldwise.validation.gate import check
from foldwise.validation.suite import Suite


@dataclass
class Nights:
    folder: Path
    options: dict
    suite: Suite | None = None
    champion: Champion | None = None
    models: list = field(default_factory=list)  # every version's
    notes: list = field(default_factory=list)  # the last night's

    def retrain(self, frame, **options):
        """The decision, or None if the gate stopped the table."""
        job = job_for(frame, self.options | options)
        accepted = self.folder / "accepted.npy"
        try:
            data = prepare(read_source(job), job, self.suite and self.suite.schema)
        except InputError:
            return None
        split = audit(split_rows(data, job))
        self.suite = self.suite or Suite.learn("job", split.data)
        validation = check(self.suite, data.typed, job.ignore, accepted, screened=True)
        self.notes = validation.failures
        if validation.failures:
            return None
        validation.accept(accepted)
        outcome = finish(split, algorithms_for(job, data.task), job)
        served = tasks.finish.fn(outcome)
        challenged = challenge(outcome, served, self.champion, job)
        self.models.append(served.model)
        self.notes = [*outcome.notes, *challenged.notes]
        if challenged.decision.promoted:
            card, memory = describe(job, outcome, served)
            schema = outcome.data.schema
            self.champion = Champion(len(self.models), card, False, schema, memory, served.model)
        return challenged.decision
