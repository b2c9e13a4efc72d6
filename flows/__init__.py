"""The Prefect flows: which stages run, in which order."""

from foldwise.flows.scoring import predict
from foldwise.flows.training import train

__all__ = ["predict", "train"]
