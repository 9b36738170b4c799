"""Rockchip NPUs: exporting a model for one, and running the result."""
