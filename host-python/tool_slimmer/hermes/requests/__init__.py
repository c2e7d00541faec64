"""What happens around each of Hermes's model requests."""
