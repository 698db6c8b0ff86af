"""The user's keystroke logs, their index, the importers and the privacy filter."""
