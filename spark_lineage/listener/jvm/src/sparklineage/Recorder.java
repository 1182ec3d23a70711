package sparklineage;

import java.lang.ref.WeakReference;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.apache.spark.scheduler.SparkListenerJobEnd;
import org.apache.spark.scheduler.SparkListenerJobStart;
import sparklineage.snapshot.Snapshots;

/** Turns the bus's events into lines for the spool, in order, on a thread of its own. */
final class Recorder {
  private static final String SQL = "org.apache.spark.sql.execution.ui.SparkListenerSQLExecution";
  private static final String STREAM = "org.apache.spark.sql.streaming.StreamingQueryListener$Query";
  private static final String SQL_START = SQL + "Start";
  private static final String SQL_END = SQL + "End";
  private static final String STREAM_START = STREAM + "StartedEvent";
  private static final String STREAM_END = STREAM + "TerminatedEvent";
  private static final String EXECUTION_ID = "spark.sql.execution.id";
  // Address space only, until used. Any plan that Spark's own threads can walk fits in it.
  private static final long STACK_BYTES = 256L << 20;
  private static final int MAX_RUNNING = 10_000;

  /** Makes an event, or null if there is nothing to record. */
  private interface Pending {
    Map<String, Object> event() throws ReflectiveOperationException;
  }

  private final WeakReference<Object> context; // the last tap outlives its context
  private final SpoolWriter writer;
  private final Counters counters;
  private final EarlierFetches fetches;
  private final boolean literals;
  private final boolean selects;
  private final int maxBytes;
  private final BlockingQueue<Pending> queue = new LinkedBlockingQueue<>();
  private final Pending stop = () -> null;
  private final long capacity;
  private final Map<Long, Execution> running = new LinkedHashMap<>();
  private final Map<Integer, RddJob> runningJobs = new LinkedHashMap<>();
  private final Map<Integer, Boolean> runningForMl = new LinkedHashMap<>();
  private final Map<Long, Long> awaited = new LinkedHashMap<>();
  private final CatalogEvents catalog = new CatalogEvents();
  private Map<String, Object> lastRddJob;
  private String lastProcedure;
  private Thread thread;

  Recorder(Object context, SpoolWriter writer, Settings settings, Counters counters, EarlierFetches fetches) {
    this.fetches = fetches;
    this.context = new WeakReference<>(context);
    this.writer = writer;
    this.counters = counters;
    literals = settings.flag("literals");
    selects = settings.flag("selects");
    maxBytes = (int) Math.min(Integer.MAX_VALUE, settings.bytes("snapshot_size"));
    capacity = settings.count("queue_size");
  }

  void start() {
    thread = Threads.start("recorder", STACK_BYTES, this::run);
  }

  /** Called on the bus's thread, so it only notes the event. */
  void offer(Object event) throws ReflectiveOperationException {
    String type = event.getClass().getName();
    if (type.equals(SQL_START)) {
      Execution execution = Execution.started(event, running);
      execution.catalogEventsBefore = catalog.count();
      keep(running, execution.id, execution);
    } else if (type.equals(SQL_END)) {
      Execution execution = Execution.ended(event, running);
      execution.catalogEvents = catalog.since(execution.catalogEventsBefore);
      enqueue(() -> describe(execution, event));
    } else if (type.equals(STREAM_START)) {
      enqueue(() -> stream(event, "stream_start", "name", Reflect.call(event, "name")));
    } else if (type.equals(STREAM_END)) {
      enqueue(() -> stream(event, "stream_end", "failed", Reflect.call(event, "exception") != null));
    } else {
      catalog.offer(event, type);
    }
  }

  void jobStarted(SparkListenerJobStart start) throws ReflectiveOperationException {
    Properties properties = start.properties() == null ? new Properties() : start.properties();
    String id = properties.getProperty(EXECUTION_ID);
    RddJob job = RddJob.started(start, properties, id != null, Reflect.call(context.get(), "dagScheduler"));
    Execution execution = id == null ? null : running.get(Long.valueOf(id));
    if (job != null) {
      keep(runningJobs, start.jobId(), job);
      keep(runningForMl, start.jobId(), Snapshots.savesModel(start));
    } else if (execution != null) {
      execution.noteJob(start);
    }
  }

  void jobEnded(SparkListenerJobEnd end) {
    RddJob job = runningJobs.remove(end.jobId());
    if (job != null) {
      boolean byMl = runningForMl.remove(end.jobId());
      enqueue(
          () -> {
            Map<String, Object> event = job.describe(end, literals);
            if (byMl) {
              event.put("by_ml", true);
            }
            return unlessRepeated(event);
          });
    }
  }

  /** A procedure runs several queries, and the first says all. */
  private Map<String, Object> describe(Execution execution, Object end) throws ReflectiveOperationException {
    Map<String, Object> event = execution.describe(end, awaited, selects, literals, maxBytes);
    boolean repeats = execution.procedure != null && execution.procedure.equals(lastProcedure);
    lastProcedure = execution.procedure;
    return repeats ? null : event;
  }

  private Map<String, Object> unlessRepeated(Map<String, Object> event) {
    boolean repeats = RddJob.repeats(event, lastRddJob);
    lastRddJob = event;
    return repeats ? null : event;
  }

  static <K, V> void keep(Map<K, V> started, K id, V value) {
    started.put(id, value);
    if (started.size() > MAX_RUNNING) {
      started.remove(started.keySet().iterator().next());
    }
  }

  boolean awaitIdle(long deadline) throws InterruptedException {
    CountDownLatch reached = new CountDownLatch(1);
    queue.add(
        () -> {
          reached.countDown();
          return null;
        });
    return reached.await(deadline - System.nanoTime(), TimeUnit.NANOSECONDS);
  }

  void finish(long deadline) throws InterruptedException {
    queue.add(stop);
    if (!Threads.join(thread, deadline)) {
      int left = queue.size();
      queue.clear();
      queue.add(stop);
      counters.lost("exit_wait", Math.max(left, 1), "plans were still being copied after exit_wait");
    }
  }

  private void enqueue(Pending pending) {
    if (queue.size() < capacity) {
      queue.add(pending);
    } else {
      counters.lost("queue_full", 1, "more than queue_size executions wait to be copied");
    }
  }

  private void run() throws InterruptedException {
    fetches.replay(literals).forEach(writer::offer);
    // No local variable holds an event, or its plan would stay in memory while this thread waits.
    while (record(queue.take())) {
      continue;
    }
  }

  private boolean record(Pending pending) {
    try {
      long began = System.nanoTime();
      Map<String, Object> event = pending.event();
      if (event != null) {
        byte[] line = Json.line(event);
        counters.recorded(System.nanoTime() - began);
        writer.offer(line);
        if (event.containsKey("fetch") && !"query".equals(event.get("fetch")) || event.containsKey("observed")) {
          fetches.keep(line, literals);
        }
      }
    } catch (Throwable error) {
      counters.lost("error", 1, "an execution could not be read: " + error.getClass().getName());
    }
    return pending != stop;
  }

  private static Map<String, Object> stream(Object event, String kind, String key, Object value)
      throws ReflectiveOperationException {
    return Json.object(
        "event", kind,
        "query_id", Reflect.text(event, "id"),
        "run_id", Reflect.text(event, "runId"),
        key, value,
        "time", System.currentTimeMillis());
  }
}
