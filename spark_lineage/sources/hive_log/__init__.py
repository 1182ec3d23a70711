"""What Hive's own hook, LineageLogger, writes to hive.log or HiveServer2's log."""

from spark_lineage.sources.hive_log.reading import read_logs

__all__ = ["read_logs"]
