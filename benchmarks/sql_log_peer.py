"""Times openlineage-sql on a JSON list of statements. `benchmarks/sql.py` starts it."""

import json
import sys
import time
from pathlib import Path

import openlineage_sql

texts = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
results, refused = [], 0
started = time.process_time()
for text in texts:
    try:
        found = openlineage_sql.parse([text], dialect="databricks")
        results.append((found.in_tables, found.out_tables, found.column_lineage))
    except RuntimeError:
        refused += 1
print(json.dumps([time.process_time() - started, refused]))
