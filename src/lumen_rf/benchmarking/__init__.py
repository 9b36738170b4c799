"""A sustained run of a model: latency, resources and temperature."""

DURATION_S = 20.0
FORMAT = "ci16"
