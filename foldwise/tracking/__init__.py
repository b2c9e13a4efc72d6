"""Runs, models and versions. The only importer of MLflow."""
