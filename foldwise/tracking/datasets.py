"""A run's table, as MLflow describes a dataset."""

import json

from mlflow.entities import Dataset as MlflowDataset
from mlflow.entities import DatasetInput, InputTag

from foldwise.job import Job
from foldwise.schema.dataset import Dataset

_TYPES = {"number": "double", "date": "datetime"}
_MOST_COLUMNS = 200  # MLflow limits a schema's length
_LONGEST_NAME = 100


def dataset_of(job: Job, data: Dataset, digest: str) -> DatasetInput:
    """Only a file is named as the source: a database's URL may hold a password."""
    columns = [
        {
            "name": one.name[:_LONGEST_NAME],
            "type": _TYPES.get(one.role, "string"),
            "required": False,
        }
        for one in (data.target, *data.columns[:_MOST_COLUMNS])
    ]
    dataset = MlflowDataset(
        name=data.table.origin[:_LONGEST_NAME],
        digest=digest,
        source_type="local" if job.file else "code",
        source=json.dumps({"uri": str(job.file)} if job.file else {"tags": {}}),
        schema=json.dumps({"mlflow_colspec": columns}, ensure_ascii=False),
        profile=json.dumps({"num_rows": len(data.y), "num_elements": data.table.cells.size}),
    )
    return DatasetInput(dataset, [InputTag("mlflow.data.context", "training")])
