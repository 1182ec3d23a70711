package sparklineage;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerApplicationEnd;
import org.apache.spark.scheduler.SparkListenerEvent;
import org.apache.spark.scheduler.SparkListenerJobEnd;
import org.apache.spark.scheduler.SparkListenerJobStart;

/**
 * One context's listener, on a bus queue of its own.
 *
 * <p>Events pass from the bus to the {@link Recorder}, which copies plans, and on to the {@link
 * SpoolWriter}. Each has a thread and a bounded queue, as Spark waits for its bus when it stops.
 */
final class Tap extends SparkListener {
  private static final String QUEUE = "lineage";
  // Set by "spark-lineage submit", which learns from this file that nothing was left undelivered.
  private static final String RECEIPT = "_SPARK_LINEAGE_RECEIPT";

  private final Counters counters = new Counters();
  private final AtomicBoolean ended = new AtomicBoolean();
  private final double exitWait;
  private final Object droppedByBus;
  private final SpoolWriter writer;
  private final Recorder recorder;
  private final Worker worker;
  private long droppedAndNoted;

  static Tap start(Object context, Settings settings, EarlierFetches fetches, boolean checkFirst) throws Exception {
    Tap tap = new Tap(context, settings, fetches);
    if (checkFirst) {
      tap.writer.check();
      if (tap.worker != null) {
        tap.worker.check();
      }
    }
    Reflect.call(Reflect.call(context, "listenerBus"), "addToQueue", tap, QUEUE);
    leaveReceipt("started");
    tap.recorder.start();
    tap.writer.start();
    if (tap.worker != null) {
      tap.worker.start();
    }
    return tap;
  }

  private Tap(Object context, Settings settings, EarlierFetches fetches) throws Exception {
    exitWait = settings.seconds("exit_wait");
    droppedByBus = droppedEventsCounter(context);
    Application application = new Application(context, settings);
    boolean remote = settings.spoolIsRemote();
    SpoolFolder folder =
        remote ? new HadoopFolder(application, settings) : new LocalFolder(application, settings);
    writer = new SpoolWriter(application, folder, settings, counters);
    recorder = new Recorder(context, writer, settings, counters, fetches);
    worker = remote ? null : new Worker(application, settings);
  }

  @Override
  public void onOtherEvent(SparkListenerEvent event) {
    try {
      if (!ended.get()) {
        recorder.offer(event);
        noteDroppedEvents();
      }
    } catch (Throwable error) {
      counters.lost("error", 1, "an event could not be read: " + error.getClass().getName());
    }
  }

  @Override
  public void onJobStart(SparkListenerJobStart job) {
    try {
      if (!ended.get()) {
        recorder.jobStarted(job);
      }
    } catch (Throwable error) {
      counters.lost("error", 1, "a job's start could not be read: " + error.getClass().getName());
    }
  }

  @Override
  public void onJobEnd(SparkListenerJobEnd job) {
    try {
      recorder.jobEnded(job);
    } catch (Throwable error) {
      counters.lost("error", 1, "a job's end could not be read: " + error.getClass().getName());
    }
  }

  @Override
  public void onApplicationEnd(SparkListenerApplicationEnd end) {
    try {
      if (!ended.getAndSet(true)) {
        finish(Threads.deadlineIn(exitWait));
      }
    } catch (Throwable error) {
      Log.warn("could not finish: " + Log.describe(error));
    }
  }

  Map<String, Object> counters() {
    return counters.summary();
  }

  boolean awaitSpooled(long deadline) throws InterruptedException {
    return recorder.awaitIdle(deadline) && writer.awaitIdle(deadline);
  }

  private void finish(long deadline) throws Exception {
    noteDroppedEvents();
    // A short exit_wait is meant to skip delivery, not to lose what is still in memory.
    long spoolDeadline = Math.max(deadline, Threads.deadlineIn(5));
    recorder.finish(spoolDeadline - 1_000_000_000L);
    boolean spooled = writer.finish(spoolDeadline);
    boolean delivered = worker == null || worker.finish(deadline);
    Log.info("finished: " + Json.write(counters.summary()));
    if (counters.lost() > 0) {
      Log.warn("events lost in this application: " + counters.lost());
    }
    if (!delivered) {
      Log.warn("lineage waits in " + writer.spool() + "; deliver it with: spark-lineage flush");
    }
    leaveReceipt(spooled && delivered && counters.lost() == 0 ? "done" : "incomplete");
  }

  private void noteDroppedEvents() throws ReflectiveOperationException {
    long dropped = Reflect.number(droppedByBus, "getCount") - droppedAndNoted;
    if (dropped > 0) {
      droppedAndNoted += dropped;
      String setting = "spark.scheduler.listenerbus.eventqueue." + QUEUE + ".capacity";
      counters.lost("bus_full", dropped, "Spark dropped events of any kind; raise " + setting);
    }
  }

  /** The counter that the bus keeps for our queue, which it looks up by this same name. */
  private static Object droppedEventsCounter(Object context) throws ReflectiveOperationException {
    Object metrics = Reflect.call(Reflect.call(context, "listenerBus"), "metrics");
    Object registry = Reflect.call(metrics, "metricRegistry");
    return Reflect.call(registry, "counter", "queue." + QUEUE + ".numDroppedEvents");
  }

  private static void leaveReceipt(String state) {
    String file = System.getenv(RECEIPT);
    try {
      if (file != null) {
        Files.write(Paths.get(file), Json.line(state), java.nio.file.StandardOpenOption.APPEND);
      }
    } catch (IOException error) {
      Log.warn("could not report to spark-lineage submit: " + Log.describe(error));
    }
  }
}
