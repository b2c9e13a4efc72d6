"""MLflow's UI for one store, on loopback. It ends when its standard input closes."""

import os
import sys
import threading

import uvicorn


def main(uri: str, artifact_root: str, port: str) -> None:
    from mlflow.server import constants

    os.environ[constants.BACKEND_STORE_URI_ENV_VAR] = uri or os.environ["MLFLOW_TRACKING_URI"]
    os.environ[constants.ARTIFACT_ROOT_ENV_VAR] = artifact_root
    os.environ["MLFLOW_SERVER_ENABLE_JOB_EXECUTION"] = "false"

    def watch() -> None:
        sys.stdin.read()
        os._exit(0)

    # This comes first: on Windows, a thread that reads the pipe hangs the import of SciPy.
    from mlflow.server.fastapi_app import app

    threading.Thread(target=watch, daemon=True).start()
    uvicorn.run(app, host="127.0.0.1", port=int(port), log_level="error")


if __name__ == "__main__":
    main(*sys.argv[1:])
