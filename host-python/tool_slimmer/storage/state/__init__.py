"""What Tool Slimmer writes for itself: the database, the logs and the saved tool lists."""
