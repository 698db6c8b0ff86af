"""Operating system access: paths, files, /proc and interpreter tuning."""
