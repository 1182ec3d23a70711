"""What is particular to each table format. `registry.FORMATS` names the modules."""
