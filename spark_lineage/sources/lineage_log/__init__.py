"""What the lineage logs of Hive and Impala have in common: JSON records of vertices and edges."""
