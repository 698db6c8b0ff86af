"""The prompt_toolkit integration: the completer, the session and the plug-ins."""
