"""Where samples come from: files, pipes, radios and the simulator."""
