"""taskflow.proto, and the code that `make proto` generates from it."""
