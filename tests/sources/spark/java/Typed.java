import java.util.Collections;
import org.apache.spark.api.java.function.CoGroupFunction;
import org.apache.spark.api.java.function.MapFunction;
import org.apache.spark.api.java.function.MapGroupsFunction;
import org.apache.spark.api.java.function.MapGroupsWithStateFunction;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.KeyValueGroupedDataset;
import org.apache.spark.sql.Row;

/** The operators of a typed Dataset, which take functions that Python cannot give. */
public final class Typed {
  public static Dataset<Row> mapGroups(Dataset<Row> rows) {
    MapGroupsFunction<String, Row, String> function = (key, group) -> key;
    return grouped(rows).mapGroups(function, Encoders.STRING()).toDF();
  }

  public static Dataset<Row> cogroup(Dataset<Row> left, Dataset<Row> right) {
    CoGroupFunction<String, Row, Row, String> function = (key, a, b) -> Collections.singleton(key).iterator();
    return grouped(left).cogroup(grouped(right), function, Encoders.STRING()).toDF();
  }

  public static Dataset<Row> mapGroupsWithState(Dataset<Row> rows) {
    MapGroupsWithStateFunction<String, Row, Long, String> function = (key, group, state) -> key;
    return grouped(rows).mapGroupsWithState(function, Encoders.LONG(), Encoders.STRING()).toDF();
  }

  public static KeyValueGroupedDataset<String, Row> grouped(Dataset<Row> rows) {
    return rows.groupByKey((MapFunction<Row, String>) row -> row.getString(0), Encoders.STRING());
  }
}
