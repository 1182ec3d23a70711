package example

import org.apache.spark.sql.SparkSession

object CopyJob {
  def main(paths: Array[String]): Unit = {
    val spark = SparkSession.builder().getOrCreate()
    val people = spark.read.schema("name STRING").csv(paths(0))
    people.selectExpr("upper(name) AS shout").write.csv(paths(1))
    val first = people.head().getString(0)
    spark.range(1).selectExpr(s"'$first' AS who").write.csv(paths(1) + "-first")
  }
}
