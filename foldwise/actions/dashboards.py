"""MLflow's and Prefect's UIs for a workspace."""

import json
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from foldwise.errors import RunError
from foldwise.runtime import processes
from foldwise.runtime.server import Server, prefect_server
from foldwise.tracking.links import address_of, link_to_algorithms, port_of
from foldwise.workspace import Workspace

if TYPE_CHECKING:
    from foldwise.tracking.store import Store

_MOST_LINKS = 5


@dataclass(frozen=True)
class Dashboards:
    mlflow: str
    runs: dict[str, str]  # for the jobs that ran last, a link to their algorithms
    prefect: Server
    tokens: list[str]  # the servers that are ours

    def watch(self) -> None:
        while all(map(processes.is_alive, self.tokens)):
            time.sleep(1)
        raise RunError("One of the servers has ended. Start foldwise ui again.")


@contextmanager
def dashboards(workspace: Workspace) -> Iterator[Dashboards]:
    with ExitStack() as stack:
        prefect = stack.enter_context(prefect_server(workspace, ui=True))
        from foldwise.runtime.history import end_abandoned_runs
        from foldwise.tracking.local_store import artifact_root
        from foldwise.tracking.reader import explained
        from foldwise.tracking.store import Store

        with explained():
            store = Store(workspace)
        mlflow = address_of(workspace, store.uri)
        tokens = [prefect.token] if prefect.token else []
        if not store.uri.startswith("http"):
            port = processes.free_port(port_of(workspace))
            mlflow = f"http://127.0.0.1:{port}"
            log = workspace.private / "mlflow-ui.log"
            log.parent.mkdir(parents=True, exist_ok=True)
            output = stack.enter_context(log.open("wb"))
            command = [sys.executable, "-P", "-m", "foldwise.tracking.ui_process"]
            command += [store.uri if store.is_local else "", artifact_root(workspace), str(port)]
            process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=output, stderr=output)
            stack.enter_context(process)
            stack.callback(process.kill)
            tokens.append(processes.token_of(process.pid))
            processes.wait_until(
                lambda: processes.answers(mlflow) or process.poll() is not None, 300
            )
            if not processes.answers(mlflow):
                raise RunError(f"MLflow's UI didn't start. Its log is {log}.")
        prefect.wait()
        end_abandoned_runs()
        yield Dashboards(mlflow, _links(store, mlflow), prefect, tokens)


def _links(store: "Store", address: str) -> dict[str, str]:
    links = {}
    for name, run in list(store.latest_runs().items())[:_MOST_LINKS]:
        if not store.has_view(run):  # it is from the first release
            with store.run_file(run.info.run_id, "result.json") as file:
                store.save_view(run, json.loads(file.read_text("utf-8"))["metric"])
        links[name] = link_to_algorithms(address, run.info.experiment_id, run.info.run_id)
    return links
