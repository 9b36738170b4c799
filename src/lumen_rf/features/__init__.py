"""The front end: blocks of samples become segments, and segments become features."""
