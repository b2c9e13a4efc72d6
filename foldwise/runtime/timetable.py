"""When a job runs."""

import asyncio
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError, available_timezones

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
    given = {part: cron for part, cron in crons.items() if isinstance(cron, str) and cron}
    for cron in given.values():
        if len(cron.split()) != 5:
            raise InputError(f'"cron" can\'t be {cron!r}: it needs five fields, {_EXAMPLE}.')
    return given


def next_times(job: Job, cron: str, after: datetime, count: int) -> list[datetime]:
    """As Prefect's scheduler works them out. Other readers of cron disagree on some expressions."""
    from prefect.server.schemas.schedules import CronSchedule

    zone = zone_of(job)
    try:
        schedule = CronSchedule(cron=cron, timezone=zone.key)
        times: list[Any] = asyncio.run(schedule.get_dates(count + 1, start=after))
    except ValueError:
        raise InputError(
            f'"cron" can\'t be {cron!r}: that names no time that comes. Write the minute, hour, '
            f"day, month and weekday, {_EXAMPLE}."
        ) from None
    return [time.astimezone(zone) for time in times if time > after][:count]
