"""The files that are read and written: the config, our own state, and the inputs that users give."""
