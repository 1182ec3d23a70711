"""Writes through Iceberg catalogs of two kinds, and prints the processes. It needs its own JVM."""

import json
import sys
from pathlib import Path

from tests.sources.spark.record import FORMATS, installed_spark
from tests.support import maven
from tests.support.spark import Lineage, Spool, running_spark

ICEBERG = "org.apache.iceberg.spark.SparkCatalog"


def main(folder):
    conf = {
        "jars": maven.jars(FORMATS["iceberg"][installed_spark()], transitive=False),
        "spark.hadoop.iceberg.engine.hive.lock-enabled": "false",
        "spark.sql.catalog.lake": ICEBERG,
        "spark.sql.catalog.lake.type": "hadoop",
        "spark.sql.catalog.lake.warehouse": f"{folder}/lake",
        "spark.sql.catalog.unused.uri": "jdbc:postgresql://db/catalog?user=hunter2",
    }
    with running_spark(folder, conf) as spark:
        lineage = Lineage(Spool(spark))
        spark.conf.set("spark.sql.catalog.ice", ICEBERG)
        spark.conf.set("spark.sql.catalog.ice.type", "hive")
        spark.sql("CREATE DATABASE sales")
        spark.sql("CREATE TABLE lake.sales.orders USING iceberg AS SELECT 1 AS amount")
        spark.sql("CREATE TABLE ice.sales.daily USING iceberg AS SELECT * FROM lake.sales.orders")
        listed = [
            row.tableName for row in spark.sql("SHOW TABLES IN spark_catalog.sales").collect()
        ]
        spark.sql("DROP TABLE ice.sales.daily")
        print(json.dumps([listed, [process.to_dict() for process in lineage.take()]]))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
