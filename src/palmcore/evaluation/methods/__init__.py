"""The interface of everything that `evaluate` measures, and its cases."""
