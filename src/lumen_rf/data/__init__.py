"""Labelled recordings: catalogues, the feature cache, splits and sampling."""
