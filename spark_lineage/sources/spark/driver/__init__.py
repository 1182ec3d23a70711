"""Data that leaves Spark for the driver, and the values that come back from there."""
