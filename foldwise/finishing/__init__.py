"""From out-of-fold predictions to a model: blend, calibration, threshold and intervals."""
