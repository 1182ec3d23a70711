import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.streaming.OutputMode;
import org.apache.spark.sql.streaming.StatefulProcessor;
import org.apache.spark.sql.streaming.TimeMode;
import org.apache.spark.sql.streaming.TimerValues;
import scala.collection.Iterator;

/** Spark 4's transformWithState. */
public final class Stateful extends StatefulProcessor<String, Row, String> {
  public static Dataset<Row> transform(Dataset<Row> rows) {
    return Typed.grouped(rows)
        .transformWithState(new Stateful(), TimeMode.None(), OutputMode.Append(), Encoders.STRING())
        .toDF();
  }

  @Override
  public void init(OutputMode output, TimeMode time) {}

  @Override
  public Iterator<String> handleInputRows(String key, Iterator<Row> rows, TimerValues timers) {
    return Iterator.single(key);
  }
}
