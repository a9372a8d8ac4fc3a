"""The truth about jobs, runs, attempts and logs."""
