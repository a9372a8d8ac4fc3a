"""The gRPC API. It needs the extra `grpc`, and is imported only when it has a port."""
