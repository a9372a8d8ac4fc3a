"""The processes and loops that move runs along."""
