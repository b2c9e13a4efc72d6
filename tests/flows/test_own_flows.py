"""Our tasks and flow inside a user's own."""

import doctest
import re
import shlex
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import sqlalchemy
from support import ROOT, amounts, cli, customers, run, save, shell


def test_the_example_in_the_tasks_docstring(prefect):
    from foldwise import tasks

    assert doctest.testmod(tasks) == (0, 2)


def test_the_whole_flow_is_a_subflow_on_a_single_thread(here):
    from prefect import flow
    from prefect.task_runners import ThreadPoolTaskRunner

    from foldwise.flows import train

    narrow = train.with_options(task_runner=ThreadPoolTaskRunner(max_workers=1))

    @flow
    def mine():
        return narrow(customers(), target="churn", algorithms=["knn", "logistic_ovr"], name="job")

    assert mine().beats_baseline
    assert len(cli("predict", "job", save(customers(5)), "--json").json) == 5


def test_a_flows_record_holds_no_password_and_no_table():
    from foldwise.flows import train

    parameters = {"source": "postgresql://me:tr0ub4dor@db/shop", "options": {"a": amounts()}}
    assert train.serialize_parameters(parameters) == {
        "source": "<database URL>",
        "options": {"a": "<DataFrame>"},
    }


def test_a_query_is_sent_once(here):
    with closing(sqlite3.connect("shop.db")) as database:
        amounts().to_sql("people", database, index=False)
    sent = []

    def note(connection, cursor, statement, *_):
        sent.append(statement)

    sqlalchemy.event.listen(sqlalchemy.Engine, "before_cursor_execute", note)
    try:
        query = "SELECT * FROM people"
        run("sqlite:///shop.db", "--query", query, "--target", "y", "--algorithms", "baseline")
    finally:
        sqlalchemy.event.remove(sqlalchemy.Engine, "before_cursor_execute", note)
    assert sent.count(query) == 1


def test_the_examples_in_the_docs_run(here):
    page = (ROOT / "docs" / "extending.md").read_text("utf-8")
    save(customers(), "customers.csv")
    blocks = re.findall(r"```(\w+)\n(.*?)```", page, re.S)
    Path("examples.py").write_text("\n".join(code for kind, code in blocks if kind == "python"))
    reply = shell("examples.py", program=sys.executable)
    assert reply.code == 0, reply.err
    (Path("job.toml")).write_text(next(code for kind, code in blocks if kind == "toml"))
    commands = [code.replace("\\\n", "") for kind, code in blocks if kind == "sh"]
    assert commands
    for command in "".join(commands).splitlines():
        reply = cli(*shlex.split(command)[1:])
        assert reply.code == 0, reply.err
