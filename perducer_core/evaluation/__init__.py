"""PerSEval, accuracy, controls and intervals."""
