"""Many threads and processes on one Hermes home. docs/benchmarks.md gives the method; run `make load`."""
