"""The live sensor: from a radio to events."""
