"""When a job runs."""

from datetime import datetime
from itertools import islice
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError, available_timezones

from cronsim import CronSim, CronSimError
from tzlocal import get_localzone_name

from foldwise.errors import InputError, did_you_mean
from foldwise.job import Job

_EXAMPLE = 'such as cron = "0 3 * * *" for three every night'


def zone_of(job: Job) -> ZoneInfo:
    try:
        name = job.timezone or get_localzone_name() or "UTC"
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        hint = did_you_mean(job.timezone or "", available_timezones())
        hint = hint or 'Name one such as "Asia/Shanghai".'
        zone = repr(job.timezone) if job.timezone else "taken from this machine"
        raise InputError(f'"timezone" can\'t be {zone}. {hint}') from None


def crons_of(job: Job) -> dict[str, str]:
    """The cron of each part of the job that has one: "train" and "predict"."""
    crons = {"train": job.cron, "predict": job.predict and job.predict.cron}
    if not any(crons.values()):
        raise InputError(f'The key "cron" is missing. Add it, {_EXAMPLE}.')
    return {part: cron for part, cron in crons.items() if isinstance(cron, str) and cron}


def next_times(job: Job, cron: str, after: datetime, count: int) -> list[datetime]:
    try:
        if len(cron.split()) != 5:
            raise CronSimError("it needs five fields")
        times = list(islice(CronSim(cron, after.astimezone(zone_of(job))), count))
    except CronSimError as error:
        raise InputError(f'"cron" can\'t be {cron!r}: {error}. Write one {_EXAMPLE}.') from None
    if not times:
        raise InputError(f'"cron" can\'t be {cron!r}: that time never comes.')
    return times
