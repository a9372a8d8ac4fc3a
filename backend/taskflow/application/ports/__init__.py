"""What the use cases and the runtime need from the outside world."""
