"""Logic that all front ends share. It does no I/O."""
