"""TaskFlow beside four other job queues, on the same servers in one run: `make bench`."""
