"""Models in MLflow's format. They load without foldwise, from a copy of `estimators`."""

import pickle
import shutil
from functools import cache
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

import mlflow.sklearn
from mlflow.entities import LoggedModelOutput, Run
from mlflow.models import Model, ModelSignature
from mlflow.types import ColSpec, Schema
from mlflow.types.schema import AnyType
from sklearn.pipeline import Pipeline

from foldwise import estimators
from foldwise.errors import RunError, one_line
from foldwise.tracking.store import Store
from foldwise.workspace import FORMAT

_NEEDED = ("mlflow", "scikit-learn", "numpy", "scipy", "pandas", "pyarrow")


@cache
def _requirements() -> list[str]:
    return [f"{name}=={version(name)}" for name in _NEEDED]


def _signature(pipeline: Pipeline) -> ModelSignature:
    # Any stricter type would refuse either whole numbers or blanks.
    inputs = [
        ColSpec(AnyType(), column.header or column.name) for column in pipeline["cells"].columns
    ]
    label = getattr(pipeline["model"], "labels", [0.0])[0]
    output = {bool: "boolean", int: "long", float: "double", str: "string"}[type(label)]
    return ModelSignature(Schema(list(inputs)), Schema([ColSpec(output, "prediction")]))


def log_model(store: Store, run: Run, name: str, pipeline: Pipeline, scratch: Path) -> str:
    """The model's id. It is marked ready only once all of its files are there."""
    client = store.client
    run_id = run.info.run_id
    logged = client.create_logged_model(run.info.experiment_id, name, run_id)
    with TemporaryDirectory(dir=scratch) as folder:
        # Without an __init__.py of its own, this `foldwise` yields to an installed one.
        code = Path(folder, "foldwise")
        target = Path(folder, "model")
        source = Path(estimators.__file__).parent
        shutil.copytree(source, code / "estimators", ignore=shutil.ignore_patterns("__pycache__"))
        mlflow.sklearn.save_model(
            pipeline,
            str(target),
            code_paths=[str(code)],
            mlflow_model=Model(run_id=run_id, model_id=logged.model_id),
            serialization_format="pickle",
            signature=_signature(pipeline),
            pip_requirements=_requirements(),
            metadata={"foldwise_format": FORMAT},
        )
        client.log_model_artifacts(logged.model_id, str(target))
    client.finalize_logged_model(logged.model_id, "READY")
    client.log_outputs(run_id, [LoggedModelOutput(logged.model_id, step=0)])
    return str(logged.model_id)


def load_model(store: Store, model_id: str) -> Pipeline:
    location = store.client.get_logged_model(model_id).artifact_location
    with store.fetched(f"{location}/model.pkl") as file:
        try:
            return pickle.loads(file.read_bytes())
        except Exception as error:
            raise RunError(
                f"Can't load the model {model_id}: {one_line(error)}. Install the versions in "
                f"{location}/requirements.txt, or train again with --force."
            ) from None
