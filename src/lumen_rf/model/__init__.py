"""The model file, and the way from features to verdicts."""
