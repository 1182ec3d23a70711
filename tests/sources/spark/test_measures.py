"""The rows that a write read, from the scans that Spark ran."""

import pytest

pytestmark = pytest.mark.spark


@pytest.mark.parametrize("adaptive", ["false", "true"])
def test_rows_read_of_files_hive_tables_and_jdbc(spark, lineage, tmp_path, adaptive):
    url, table = "jdbc:derby:memory:measures;create=true", f"measured_{adaptive}"
    spark.range(3).write.parquet(f"{tmp_path}/files")
    spark.range(5).write.format("hive").saveAsTable(table)
    spark.range(7).write.jdbc(url, table)
    lineage.take()
    files = spark.read.parquet(f"{tmp_path}/files")
    largest = spark.sql(f"SELECT (SELECT max(id) FROM {table}) AS id")
    rows = files.union(files).union(largest).join(spark.read.jdbc(url, table), "id")
    spark.conf.set("spark.sql.adaptive.enabled", adaptive)
    try:
        rows.write.parquet(f"{tmp_path}/out")
    finally:
        spark.conf.set("spark.sql.adaptive.enabled", "false")
        spark.sql(f"DROP TABLE {table}")
    write, _ = lineage.take()
    kinds = {dataset.name: dataset.kind for dataset in write.inputs}
    read = {kinds[each.dataset]: each.rows for each in write.run.reads}
    assert read == {"path": 6, "table": 5, "jdbc": 7}
