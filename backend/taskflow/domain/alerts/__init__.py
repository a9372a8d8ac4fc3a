"""Rules that watch for trouble, the incidents that they find, and the messages about those."""
