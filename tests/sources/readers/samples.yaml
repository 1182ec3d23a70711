# A small project of each kind, by the names of its files.
dbt:
  dbt_project.yml: |
    name: shop
    vars:
      least: 1
    models:
      shop:
        +materialized: table
        +schema: mart
  macros/cents.sql: |
    {% macro cents(name) %}{{ return(name ~ " * 100") }}{% endmacro %}
  models/orders.sql: |
    {{ config(materialized='incremental', unique_key=['k'], post_hook='DELETE FROM {{ this }} WHERE k < 0') }}
    SELECT k, {{ cents('v') }} AS v FROM {{ source('raw', 'orders') }} WHERE v > {{ var('least', 0) }}
    {% if is_incremental() %} AND k > (SELECT max(k) FROM {{ this }}){% endif %}
  models/sources.yml: |
    version: 2
    sources:
      - name: raw
        schema: landing
        tables:
          - name: orders
            identifier: o
            columns: [{name: k}, {name: v}]
  models/values.sql: |
    SELECT {{ dbt_utils.star(ref('orders'), except=['k']) }} FROM {{ ref('orders') }}
notebooks:
  daily.py: |
    # Databricks notebook source
    dbutils.widgets.text("db", "mart")
    db = dbutils.widgets.get("db")

    # COMMAND ----------

    # MAGIC %run ./setup $zone="eu"

    # COMMAND ----------

    # MAGIC %sql
    # MAGIC CREATE TABLE ${db}.totals AS SELECT k, sum(v) AS v FROM recent GROUP BY k

    # COMMAND ----------

    spark.sql(f"SELECT k FROM {db}.totals").write.saveAsTable(f"{db}.keys")
    dbutils.notebook.run("./setup", 60, {"zone": "us"})

    # COMMAND ----------

    # MAGIC %sh
    # MAGIC hdfs dfs -cp /a /b
  explore.ipynb: |
    {"nbformat": 4, "metadata": {"kernelspec": {"language": "python", "name": "python3"}}, "cells": [
    {"cell_type": "markdown", "source": "# Notes"},
    {"cell_type": "code", "metadata": {"tags": ["parameters"]}, "source": ["db = 'mart'\n", "!hive -e 'CREATE TABLE a AS SELECT k FROM raw.t'"], "outputs": []},
    {"cell_type": "code", "metadata": {}, "source": ["%%sql\n", "CREATE TABLE b AS SELECT k FROM a"]},
    {"cell_type": "code", "metadata": {}, "source": ["%time spark.table('b').select('k').write.saveAsTable(db + '.c')"]}]}
  report.zpln: |
    {"name": "report", "id": "2A", "defaultInterpreterGroup": "spark", "paragraphs": [
    {"text": "%spark.sql\nCREATE TABLE ${db=mart}.d AS SELECT k FROM b", "settings": {"params": {"db": "x"}, "forms": {}}, "config": {"enabled": true}},
    {"text": "%pyspark\nspark.table('b').select('k').write.saveAsTable('e')"}]}
  setup.sql: |
    -- Databricks notebook source
    CREATE WIDGET TEXT zone DEFAULT 'all'

    -- COMMAND ----------

    CREATE OR REPLACE TEMP VIEW recent AS SELECT k, v FROM raw.t_$zone WHERE z = getArgument('zone')
oozie:
  job.properties: |
    nameNode=hdfs://lake
    db = mart_\
      ${zone}
    oozie.wf.application.path=${nameNode}/apps/oozie
  load.sql: |
    CREATE TABLE ${table} AS SELECT k FROM raw.t;
  workflow.xml: |
    <?xml version="1.0" encoding="UTF-8"?>
    <workflow-app xmlns="uri:oozie:workflow:0.5" name="daily">
      <parameters><property><name>zone</name><value>eu</value></property></parameters>
      <global><configuration><property><name>q</name><value>${queue}</value></property></configuration></global>
      <start to="split"/>
      <fork name="split"><path start="load"/><path start="copy"/></fork>
      <action name="load">
        <hive2 xmlns="uri:oozie:hive2-action:0.1">
          <jdbc-url>jdbc:hive2://host:10000/${db}</jdbc-url>
          <script>load.sql</script>
          <param>table=t_${concat(zone, wf:conf('db'))}</param>
        </hive2>
        <ok to="both"/><error to="fail"/>
      </action>
      <action name="copy">
        <sqoop><command>import --connect jdbc:mysql://db/shop --table users --target-dir ${nameNode}/in</command></sqoop>
        <ok to="both"/><error to="fail"/>
      </action>
      <join name="both" to="choose"/>
      <decision name="choose"><switch><case to="move">${full eq 'y'}</case><default to="inline"/></switch></decision>
      <action name="move"><fs><move source="${nameNode}/in" target="/done"/></fs><ok to="end"/></action>
      <action name="inline"><hive><query><![CDATA[CREATE TABLE b AS SELECT k FROM a WHERE k < 1]]></query></hive><ok to="end"/></action>
      <kill name="fail"><message>&lt;failed&gt;</message></kill>
      <end name="end"/>
    </workflow-app>
python:
  job.py: |
    import argparse
    import json
    from dataclasses import dataclass
    from functools import reduce
    from pathlib import Path

    from pyspark.sql import DataFrame, SparkSession, Window
    from pyspark.sql import functions as F


    @dataclass
    class Target:
        database: str = "mart"

        def table(self, name):
            return f"{self.database}.{name:>3}"


    def latest(frame, *keys, by="day"):
        rank = F.row_number().over(Window.partitionBy(*keys).orderBy(F.col(by).desc()))
        return frame.withColumn("n", rank).where("n = 1").drop("n")


    def main():
        parser = argparse.ArgumentParser()
        parser.add_argument("--day", default="today")
        options = parser.parse_args()
        settings = json.loads(Path("settings.json").read_text())
        spark = SparkSession.builder.appName("job").getOrCreate()
        parts = [spark.read.schema("k int, v double, day date").csv(p) for p in settings["paths"][:2]]
        orders = latest(reduce(DataFrame.unionByName, parts), "k")
        names = spark.sql("SELECT k, name FROM {t}".format(t=settings.get("names", "raw.n"))).alias("n")
        sums = {f"{how}_v": getattr(F, how)("v") for how in ("sum", "max")}
        try:
            result = orders.join(names, ["k"], "left").filter(orders.day >= F.lit(options.day))
            result = result.groupBy("name").agg(*[c.alias(n) for n, c in sums.items()])
        finally:
            print("done")
        top = result.agg(F.max("sum_v")).first()[0]
        share = F.when(F.col("sum_v") > 0, F.col("sum_v") / top).otherwise(None).cast("double")
        result.select("*", share.alias("share")).write.mode("overwrite").saveAsTable(
            Target().table("s")
        )


    if __name__ == "__main__":
        main()
  settings.json: |
    {"paths": ["/lake/a", "/lake/b"], "names": "raw.names"}
shell:
  common.sh: |
    export DB=raw
    run() {
      local sql="$1"
      hive -e "${sql//;/}" 2>&1 | tee -a "/tmp/${DB^^}.log"
    }
  load.sh: |
    #!/bin/bash
    set -euo pipefail
    source "$(dirname "$0")/common.sh"
    DAY=${1:-$(date -d '1 day ago' +%F)}
    declare -A TARGETS=([eu]=mart_eu [us]=mart_us)
    while getopts "d:v" option; do
      case "$option" in
        d) DB="${OPTARG%%.*}" ;;
        *) echo "usage: $0" >&2; exit 1 ;;
      esac
    done
    for region in eu us; do
      run "INSERT OVERWRITE TABLE ${TARGETS[$region]}.sales PARTITION (day='$DAY') SELECT id, amount FROM $DB.orders"
    done
    for ((i = 0; i < 2; i++)); do impala-shell -q "CREATE TABLE t_$((i + 1)) AS SELECT a FROM raw.t"; done
    if [[ -n "${FULL:-}" && $# -gt 1 ]]; then
      beeline -u "jdbc:hive2://host:10000/${DB}" --hivevar day="$DAY" <<-EOF
    	CREATE TABLE copy AS SELECT * FROM \`orders\` WHERE day = '\${day}';
    	EOF
    fi
    echo "CREATE TABLE x AS SELECT a FROM @T@" | sed -e 's/@T@/raw.u/g' | hive -S
    sqoop import --connect jdbc:mysql://db/shop --table users --hive-import --hive-table raw.users
    hadoop distcp -update /lake/raw/{a,b} s3a://backup/raw && hdfs dfs -mv /tmp/in/* /lake/in || true
templates:
  build.sql: |
    {% import "macros.sql.j2" as m %}
    {%- set measures = {"sum": ["a", "b"], "max": ["c"]} -%}
    {# one table a region #}
    {% for region in ["eu", "us"] if region != "x" %}
    INSERT INTO {{ params.db | default("mart") }}.t_{{ region | upper }}
    SELECT k{% for how, names in measures.items() %}{% for n in names %}, {{ m.call(how, n) }}{% endfor %}{% endfor %}
    FROM {{ source }} WHERE day = '{{ macros.ds_add(ds, -1) }}'
    {% if loop.first and full %} AND 1 = {{ 2 * loop.index }}{% elif other %} AND k > 0{% else %}{% endif %}
    GROUP BY k;
    {% endfor %}
    {% raw %}CREATE TABLE z AS SELECT '{{' AS a FROM $db.t_<year>;{% endraw %}
  macros.sql.j2: |
    {% macro call(how, name, suffix="") -%}{{ how }}({{ name }}) AS {{ name ~ suffix }}{%- endmacro %}
