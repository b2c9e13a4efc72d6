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


def next_times(job: Job, after: datetime, count: int) -> list[datetime]:
    if not job.cron:
        raise InputError(f'The key "cron" is missing. Add it, {_EXAMPLE}.')
    try:
        if len(job.cron.split()) != 5:
            raise CronSimError("it needs five fields")
        times = list(islice(CronSim(job.cron, after.astimezone(zone_of(job))), count))
    except CronSimError as error:
        raise InputError(f'"cron" can\'t be {job.cron!r}: {error}. Write one {_EXAMPLE}.') from None
    if not times:
        raise InputError(f'"cron" can\'t be {job.cron!r}: that time never comes.')
    return times
