"""Asks logged models through `mlflow.pyfunc`, in the workspace that is the current folder.

    python -P logged.py imported|installed|absent < {"MODEL_URI": "ROWS.csv", ...}

The word says where foldwise is when the first model loads.
"""

import importlib.util
import json
import sys


def answers_of(files_by_uri):
    import mlflow
    import pandas as pd

    mlflow.set_tracking_uri("sqlite:///mlruns/mlflow.db")
    return {
        uri: mlflow.pyfunc.load_model(uri).predict(pd.read_csv(file)).tolist()
        for uri, file in files_by_uri.items()
    }


def hide_the_editable_install():
    for hooks in (sys.meta_path, sys.path_hooks):
        hooks[:] = [hook for hook in hooks if "editable" not in repr(hook).lower()]


def main(foldwise_is):
    if foldwise_is == "imported":
        importlib.import_module("foldwise")
    if foldwise_is == "absent":
        hide_the_editable_install()
    assert (importlib.util.find_spec("foldwise") is None) == (foldwise_is == "absent")
    assert ("foldwise" in sys.modules) == (foldwise_is == "imported")
    print(json.dumps(answers_of(json.load(sys.stdin))))


if __name__ == "__main__":
    main(sys.argv[1])
