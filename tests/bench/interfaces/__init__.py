"""Times what users wait for, through every interface: `make bench-interfaces ARGS="savings proxy"`."""
