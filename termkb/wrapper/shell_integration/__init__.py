"""The hooks through which bash, zsh and fish report to the wrapper."""
