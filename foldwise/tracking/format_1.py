"""Opens a model of storage format 1: a scikit-learn pipeline, with a copy of its code."""

import pickle
import sys
from dataclasses import replace
from pathlib import Path

from foldwise.predictor.model import Member, Model
from foldwise.predictor.schema import Schema


def load(folder: Path, schema: Schema) -> Model:
    """A `Model` whose parser, preprocessing and estimator are the stored ones, in their code."""
    # `foldwise.estimators` looks for the code there.
    code = str(folder / "code")
    sys.path.insert(0, code)
    try:
        pipeline = pickle.loads((folder / "model.pkl").read_bytes())
    finally:
        sys.path.remove(code)
    features = pipeline["features"]
    labels = getattr(pipeline["model"], "labels", ())
    estimator = pipeline["model"].estimator if labels else pipeline["model"]
    member = Member(type(estimator).__name__, features, estimator)
    return Model(
        replace(schema, labels=labels), features.normalizer, [member], parser=pipeline["cells"]
    )
