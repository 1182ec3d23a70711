"""Traces a statement once for all those that differ from it only in their literals."""
