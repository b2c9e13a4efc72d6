import signal
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import pandas as pd
import psutil
import pytest
from support import (
    BIN,
    Deployments,
    all_gone,
    alone,
    background,
    cli,
    customers,
    eventually,
    run,
    save,
)

from foldwise.job import Job
from foldwise.runtime.timetable import next_times
from foldwise.workspace import Workspace


def job_file(name, cron, extra=""):
    keys = (
        f'name = "{name}"\ndata = "{name}.csv"\ntarget = "churn"\nalgorithms = ["logistic_ovr"]\n'
    )
    Path(f"{name}.toml").write_text(f'{keys}cron = "{cron}"\n{extra}')
    return f"{name}.toml"


def test_cron_follows_the_jobs_time_zone():
    job = Job(data="iris", cron="0 3 * * *", timezone="Asia/Shanghai")
    assert next_times(job, job.cron, datetime(2026, 1, 1, tzinfo=UTC), 1) == [
        datetime(2026, 1, 1, 19, tzinfo=UTC)
    ]


@pytest.mark.parametrize(
    ("cron", "days"),
    [("0 0 L * *", [31, 28, 31]), ("0 0 * * fri#2", [9, 13, 13]), ("0 0 13 * 5", [2, 9, 13])],
)
def test_cron_is_read_as_the_scheduler_reads_it(cron, days):
    job = Job(data="iris", timezone="UTC")
    assert [one.day for one in next_times(job, cron, datetime(2026, 1, 1, tzinfo=UTC), 3)] == days


@pytest.mark.parametrize(
    ("cron", "extra", "named"),
    [
        ("nightly", "", '"cron"'),
        ("0 3 30 2 *", "", "no time that comes"),
        ("61 3 * * *", "", "no time that comes"),
        ("", "", '"cron" is missing'),
        ("0 3 * * *", 'timezone = "Asia/Shangai"', 'Did you mean "Asia/Shanghai"'),
        ("0 3 * * *", "fold = 3", 'Unknown key "fold"'),
        ("0 3 * * *", 'ignore = ["agee"]', 'Did you mean "age"'),
    ],
)
def test_a_bad_job_file_is_refused_at_the_start(here, cron, extra, named):
    save(customers(), "a.csv")
    reply = cli("schedule", job_file("a", cron, extra))
    assert reply.code == 2 and named in reply.err and "a.toml" in reply.err


def test_schedules_fire_fail_visibly_never_overlap_and_catch_up_once(here):
    first = customers()
    files = [
        job_file("good", "* * * * *"),
        job_file("broken", "0 3 1 1 *", 'timezone = "Asia/Shanghai"'),
    ]
    for name in ("good", "broken"):
        save(first, f"{name}.csv")
        run(f"{name}.toml")
    save(pd.concat([first, customers(100, 1, first_id=300)]), "good.csv")
    save(first.assign(spend=first["spend"] * 100), "broken.csv")

    with background(BIN / "foldwise", "schedule", *files, log="log", env=alone()) as process:
        api = Deployments("log")
        assert "-01-01 03:00 (Asia/Shanghai)" in Path("log").read_text()
        assert api.deployment("broken")["schedules"][0]["schedule"]["timezone"] == "Asia/Shanghai"
        with Workspace.at(here).lock("job-broken"):
            api.start("broken")
            assert (
                "still running"
                in eventually(lambda: api.states("broken", "CANCELLED"))[0]["message"]
            )
        api.start("broken", run_name="my own name")
        assert '"spend"' in eventually(lambda: api.states("broken", "FAILED"))[0]["message"]
        eventually(lambda: api.states("good", "COMPLETED"), 240)
        names = [one["name"] for one in api.post("flow_runs/filter")]
        assert "my own name" in names and any(name.startswith("good 20") for name in names)
        assert "**The champion.** Version 2" in str(api.post("artifacts/filter"))
        form = api.deployment("good")["parameter_openapi_schema"]["definitions"]
        fields = [field for part in form.values() for field in part["properties"].values()]
        assert len(fields) > 30 and all(field["description"] for field in fields)
        family = psutil.Process(process.pid).children(recursive=True)
        process.kill()
    assert all_gone(family)
    assert "broken: failed." in Path("log").read_text()
    assert "good: Version 2" in Path("log").read_text()
    assert [one["rows"] for one in cli("models", "good", "--json").json] == [300, 400]
    assert [one["champion"] for one in cli("models", "broken", "--json").json] == [True]

    # Three years pass: every run so far, and every slot that Prefect had planned, lies behind.
    with closing(sqlite3.connect(".foldwise/prefect/prefect.db")) as database, database:
        for column in ("expected_start_time", "next_scheduled_start_time"):
            earlier = f"(substr({column}, 1, 4) - 3) || substr({column}, 5)"
            database.execute(f"UPDATE flow_run SET {column} = {earlier}")
    save(first, "broken.csv")
    with background(BIN / "foldwise", "schedule", files[1], log="log", env=alone()) as process:
        api = Deployments("log")
        eventually(lambda: api.states("broken", "COMPLETED"))
        assert (
            len(api.states("broken", "COMPLETED", "RUNNING", "PENDING", "CANCELLED", "FAILED")) == 3
        )
        family = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(signal.SIGTERM)
        assert process.wait(60) == 0
    assert all_gone(family)
    assert "Traceback" not in Path("log").read_text()
