"""Lists and checks the values of each argument type, from the local machine."""
