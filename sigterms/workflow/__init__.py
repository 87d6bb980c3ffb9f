"""One file for each command: a function of a workspace and the command's options."""
