"""The commands. They parse, call the library and print; heavy imports wait until one runs."""
