"""Network interfaces. They authenticate, decode, call a use case and encode."""
