package sparklineage;

import java.util.Collections;
import java.util.Map;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.util.QueryExecutionListener;

/**
 * The class to name in {@code spark.extraListeners} and {@code spark.sql.queryExecutionListeners}.
 * Spark builds it with the context for the first, and with each session for the second. Either is
 * enough, so a job that sets one of them for itself does not displace it.
 *
 * <p>Its own callbacks miss streaming batches, cannot tell nested executions apart and share a queue
 * with the job's listeners, so all it does is to start a {@link Tap} on the context's bus.
 */
public final class LineageListener extends SparkListener implements QueryExecutionListener {
  public LineageListener() {
    Taps.start(Collections.<String, String>emptyMap(), System.getenv());
  }

  /**
   * Starts listening to the running context, unless that has happened already.
   *
   * @param properties Spark properties that win over the context's own
   * @param environment the caller's variables, which may have changed since the JVM started
   * @return why the listener is off, or null if it is on
   */
  public static String attach(Map<String, String> properties, Map<String, String> environment) {
    try {
      return Taps.start(properties, environment);
    } catch (Taps.CheckFailed failure) {
      return failure.getMessage();
    }
  }

  /** Ends the current listener as the end of its context would, so that another can be attached. */
  public static void detach() {
    Taps.stop();
  }

  /** What the current listener has counted so far, as JSON. */
  public static String counters() {
    Tap tap = Taps.current();
    return tap == null ? "{}" : Json.write(tap.counters());
  }

  /** Waits until what the bus has handed over is in the spool, and returns whether it is. */
  public static boolean awaitSpooled(int seconds) throws InterruptedException {
    Tap tap = Taps.current();
    return tap != null && tap.awaitSpooled(Threads.deadlineIn(seconds));
  }

  @Override
  public void onSuccess(String name, QueryExecution execution, long nanos) {}

  @Override
  public void onFailure(String name, QueryExecution execution, Exception error) {}
}
