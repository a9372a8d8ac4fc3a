"""Live events over the network: Socket.IO and server-sent events."""
