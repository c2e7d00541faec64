"""The reports as a terminal shows them. A view reads its report and nothing else."""
