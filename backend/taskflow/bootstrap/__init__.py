"""The composition root: the one place that knows which adapter stands behind each port.

Each kind of process has a module, and loads only the parts that it needs.
"""
