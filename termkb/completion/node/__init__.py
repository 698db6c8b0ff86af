"""The names that exist in a Node.js REPL."""
