"""Training of bundles from text corpora."""
