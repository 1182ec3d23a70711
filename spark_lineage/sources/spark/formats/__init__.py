"""What is particular to each table format."""
