"""Says what a recording, a data set or a model is."""

from lumen_rf.inspection.inspecting import inspect

__all__ = ["inspect"]
