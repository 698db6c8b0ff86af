"""Secret detection by structure."""
