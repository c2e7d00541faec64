"""What each release wrote or promised, in a folder that never changes. Later ones must read it."""
