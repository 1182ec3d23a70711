package sparklineage;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.spark.scheduler.SparkListenerJobStart;
import sparklineage.snapshot.Snapshots;

/** The little that is kept of an execution's start, until its end brings the plan. */
final class Execution {
  private static final Pattern CONNECT_SESSION = Pattern.compile("SparkConnect_OperationTag_.*?_Session_([\\w-]{36})");
  private static final Pattern FETCHES_IN_A_BATCH = Pattern.compile("collect|collectAsList|head|tail|toLocalIterator");
  private static final String REDACTED = "*********(redacted)";

  final long id;
  long catalogEventsBefore = -1;
  /** Those that came while it ran, or null if they are not known. */
  List<Object> catalogEvents;
  /** The procedure that it stands for, once it is described. */
  String procedure;
  private Object lastJob;
  private long rootId;
  private Execution root;
  private Long started;
  private CallSite site = new CallSite(null, null);
  private boolean byMl;
  private Object tags;
  /** What this session changed about its job, as each client of a shared server may. */
  private final Map<String, String> properties = new TreeMap<>();

  private Execution(long id) {
    this.id = id;
    rootId = id;
  }

  static Execution started(Object start, Map<Long, Execution> running)
      throws ReflectiveOperationException {
    Execution execution = new Execution(Reflect.number(start, "executionId"));
    Number root = (Number) Reflect.call(start, "rootExecutionId");
    if (root != null) {
      execution.rootId = root.longValue();
      execution.root = running.get(execution.rootId);
    }
    execution.started = Reflect.number(start, "time");
    execution.site = new CallSite(Reflect.text(start, "details"), Reflect.text(start, "description"));
    execution.byMl = isByMl(Reflect.text(start, "details"));
    execution.tags = Reflect.call(start, "jobTags");
    Object changed = Reflect.call(start, "modifiedConfigs");
    for (String key : Application.JOB_PROPERTIES) {
      putIfPresent(execution.properties, key, changed == null ? null : Reflect.text(changed, "get", key));
    }
    if (execution.properties.containsValue(REDACTED)) {
      Class<?> executions = Class.forName("org.apache.spark.sql.execution.SQLExecution");
      execution.unredact(executions.getMethod("getQueryExecution", long.class).invoke(null, execution.id));
    }
    return execution;
  }

  static Execution ended(Object end, Map<Long, Execution> running)
      throws ReflectiveOperationException {
    long id = Reflect.number(end, "executionId");
    Execution execution = running.remove(id);
    return execution != null ? execution : new Execution(id);
  }

  /** Whether it was Spark's ML library that asked, given Spark's long call site. */
  private static boolean isByMl(String callSite) {
    return callSite != null && callSite.startsWith("org.apache.spark.ml.", callSite.indexOf('\n') + 1);
  }

  void noteJob(SparkListenerJobStart job) {
    lastJob = job;
    site.notePython(job.properties().getProperty("callSite.short"));
  }

  /**
   * The event for the spool, or null for an execution that has no bearing on lineage.
   *
   * @param awaited the roots of recorded executions. Spark may announce a root only after its children.
   */
  Map<String, Object> describe(Object end, Map<Long, Long> awaited, boolean selects, boolean literals, int maxBytes)
      throws ReflectiveOperationException {
    String name = Reflect.text(end, "executionName");
    Throwable failure = (Throwable) Reflect.call(end, "executionFailure");
    Object query = Reflect.call(end, "qe");
    String plan = null;
    String problem = null;
    String fetch = null;
    try {
      plan = query == null ? null : Snapshots.ofExecution(query, name, failure != null, literals, maxBytes);
      if (plan == null && query != null && failure == null) {
        fetch = fetch(name, selects);
        plan = Snapshots.ofRead(query, fetch != null, literals, maxBytes);
      }
      procedure = plan == null && rootId == id ? site.procedure() : null;
      plan = procedure == null ? plan : Snapshots.ofCall(procedure);
    } catch (Throwable error) {
      // Only the class: the message may quote the query.
      problem = error.getClass().getName();
      Log.warnSeldom("copy", "the plan of execution " + id + " could not be copied: " + problem);
    }
    if (awaited.remove(id) == null && plan == null && problem == null) {
      return null;
    }
    if (rootId != id) {
      Recorder.keep(awaited, rootId, id);
    }
    if (root != null) {
      root.lastJob = root.lastJob == null && properties.containsValue(REDACTED) ? lastJob : root.lastJob;
    }
    long ended = Reflect.number(end, "time");
    Map<String, Object> event =
        Json.object(
            "event", "execution",
            "id", id,
            "root", rootId,
            "name", name,
            "started", started == null ? ended : started,
            "ended", ended,
            "failure", failure == null ? null : describe(failure, literals));
    if (lastJob != null && ("checkpoint".equals(name) || "localCheckpoint".equals(name))) {
      event.put("rdd", Snapshots.lastRdd(lastJob));
    }
    if (plan != null && fetch == null && failure == null) {
      event.put("catalog_events", catalogEvents);
    }
    putIfPresent(event, "observed", plan != null && plan.contains("\"CollectMetrics\"") ? true : null);
    putIfPresent(event, "by_ml", byMl ? true : null);
    putIfPresent(event, "fetch", plan == null ? null : fetch);
    // A stream's line of Python is that of the last fetch in its batch.
    putIfPresent(event, "call_site", fetch == null && site.isInPython() ? null : site.place());
    Matcher client = CONNECT_SESSION.matcher(String.valueOf(tags));
    putIfPresent(event, "client", client.find() ? client.group(1) : null);
    unredact(query);
    putIfPresent(event, "properties", properties.isEmpty() ? null : properties);
    putIfPresent(event, "catalogs", query == null ? null : Catalogs.of(query));
    putIfPresent(event, "problem", problem);
    event.put("plan", plan == null ? null : new Json().raw(plan));
    return event;
  }

  /** A failure's message quotes values, and not always in quotes, so no masking makes it safe. */
  static Map<String, Object> describe(Throwable failure, boolean withMessage) {
    Map<String, Object> described =
        Json.object("class", failure.getClass().getName(), "condition", condition(failure));
    if (withMessage && failure.getMessage() != null) {
      String message = Secrets.masked(failure.getMessage());
      described.put("message", message.substring(0, Math.min(message.length(), 2000)));
    }
    return described;
  }

  /** The error condition nearest the cause, such as DIVIDE_BY_ZERO under TASK_WRITE_FAILED. */
  private static String condition(Throwable failure) {
    String found = null;
    Throwable cause = failure;
    for (int depth = 0; cause != null && depth < 20; depth++, cause = cause.getCause()) {
      try {
        String condition = Reflect.text(cause, "getErrorClass");
        found = condition == null ? found : condition;
      } catch (ReflectiveOperationException notFromSpark) {
        continue;
      }
    }
    return found;
  }

  /** The call that took this execution's rows out of Spark, or null. */
  private String fetch(String name, boolean selects) {
    if (name != null && name.endsWith("ToPython")) {
      return site.isInPython() ? site.fetch() : "collect";
    }
    if (root != null && root.id != id && !root.site.isInStream()) {
      return null; // a table format's own queries
    }
    if (name != null && name.startsWith("collect") && name.endsWith("Arrow")) {
      return "collect"; // for a Spark Connect client
    }
    if ("cli".equals(name) || site.isInSqlServer()) {
      return selects ? "query" : null;
    }
    if (site.isInSqlText()) {
      return "toLocalIterator".equals(name) ? "FOR" : null;
    }
    if (site.isInStream() && !site.isInPython()) {
      return name != null && FETCHES_IN_A_BATCH.matcher(name).matches() ? name : null;
    }
    return site.fetch();
  }

  /**
   * Spark's events hide any value with a word such as "token" in it, but a job's name is no secret.
   * The session has it for sure while the execution runs, and so has a job. Later it may have changed.
   */
  private void unredact(Object query) throws ReflectiveOperationException {
    for (Map.Entry<String, String> entry : properties.entrySet()) {
      if (entry.getValue().equals(REDACTED) && query != null) {
        Object session = Reflect.call(Reflect.call(query, "sparkSession"), "conf");
        String value =
            lastJob != null
                ? Reflect.text(Reflect.call(lastJob, "properties"), "getProperty", entry.getKey())
                : Reflect.text(session, "getOption", entry.getKey());
        entry.setValue(value == null ? REDACTED : value);
      }
    }
  }

  private static <T> void putIfPresent(Map<String, T> map, String key, T value) {
    if (value != null) {
      map.put(key, value);
    }
  }
}
