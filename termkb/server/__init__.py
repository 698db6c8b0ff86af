"""The engine server that all wrapped terminals share, and the wrapper's client for it."""
