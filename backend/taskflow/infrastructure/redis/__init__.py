"""The transport: arq queues of run IDs. It has no say in correctness."""
