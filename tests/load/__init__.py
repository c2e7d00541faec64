"""Many threads and processes on one Hermes home. docs/reliability.md gives the method; run `make load`."""
