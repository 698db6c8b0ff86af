"""What is valid at the cursor of a shell line: command specs and argument providers."""
