"""Terminal access: control sequences, input and output parsing, and the screen model."""
