"""Addresses in MLflow's UI. Its front page shows no runs."""

import json
import os
import zlib
from urllib.parse import urlsplit

from foldwise.tracking.reader import PARENT
from foldwise.workspace import Workspace

# Far from MLflow's own 5000, on which macOS answers with AirPlay.
_PORTS = range(15_000, 16_000)
_KEY_LENGTH = 12


def port_of(workspace: Workspace) -> int:
    """Always the same for a workspace, so that a run can print a link before the UI is started."""
    return _PORTS[zlib.crc32(os.fsencode(workspace.root)) % len(_PORTS)]


def address_of(workspace: Workspace, tracking_uri: str) -> str:
    """The shared server's UI, without any login; or else that of `foldwise ui`."""
    parts = urlsplit(tracking_uri)
    if parts.scheme not in ("http", "https"):
        return f"http://127.0.0.1:{port_of(workspace)}"
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path.rstrip('/')}"


def link_to_algorithms(address: str, experiment_id: str, run_id: str) -> str:
    """The run's saved view. See `view_of`."""
    query = f"workflowType=machine_learning&viewStateShareKey={run_id[:_KEY_LENGTH]}"
    return f"{address}/#/experiments/{experiment_id}/runs?{query}"


def view_tag(run_id: str) -> str:
    """The experiment's tag that holds the run's view."""
    return f"mlflow.sharedViewState.{run_id[:_KEY_LENGTH]}"


def view_of(run_id: str, metric: str) -> str:
    """A run's children with their scores, the winner first. An address can't choose columns."""
    scores = [f"metrics.`{part}_{metric}`" for part in ("cv", "test")]
    view = {
        "searchFilter": f"tags.{PARENT} = '{run_id}'",
        "orderByKey": "tags.`rank`",
        "orderByAsc": True,
        "selectedColumns": [*scores, "tags.`rank`", "tags.`winner`"],
    }
    return json.dumps(view)


def at_address(link: str, address: str) -> str:
    """The same page of a UI that has moved."""
    return f"{address}/#{link.partition('#')[2]}"
