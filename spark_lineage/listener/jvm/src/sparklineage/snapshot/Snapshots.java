package sparklineage.snapshot;

import static sparklineage.snapshot.Scala.call;
import static sparklineage.snapshot.Scala.field;
import static sparklineage.snapshot.Scala.is;
import static sparklineage.snapshot.Scala.list;

import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;
import java.util.IdentityHashMap;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.regex.Pattern;
import sparklineage.Json;

/**
 * Copies an analyzed plan into one line of JSON, which spark_lineage/sources/spark/snapshot.py
 * describes and reads. Copying recurses, so the caller's stack must be larger than Spark's.
 */
public final class Snapshots {
  static final int FORMAT = 1;
  private static final long STACK_BYTES = 256L << 20;
  private static final Pattern TOUCHES_NO_DATA =
      Pattern.compile(
          "(Show|Describe|Explain|StreamingExplain|Analyze|Refresh|Cache|Uncache|ClearCache|List"
              + "|Reset|SetCommand|SetCatalog|Noop|CreateTempView|DropTempView).*");

  private Snapshots() {}

  /** The snapshot of an execution that has ended, or null if it has no bearing on lineage. */
  public static String ofExecution(
      Object execution, String name, boolean failed, boolean literals, int maxBytes) {
    // Asking a failed execution for a later phase would make Spark attempt that phase again.
    Object plan = call(execution, failed ? "logical" : "analyzed");
    Json facts = new Json();
    if (is(execution, "IncrementalExecution")) {
      facts.put("stream", Scala.text(call(execution, "queryId")));
    } else if ("checkpoint".equals(name) || "localCheckpoint".equals(name)) {
      if (failed) {
        return null;
      }
      facts.flag("checkpoint", true);
    } else if (!changesData(plan) || "ALL".equals(Scala.text(call(execution, "mode")))) {
      // In mode ALL the command has run already, as an execution of its own: this one only
      // fetches its result.
      return null;
    }
    if (!failed) {
      Object executed = call(execution, "executedPlan");
      Metrics.write(facts, executed);
      Object catalog = field(executed, "catalog");
      facts.put("catalog", catalog == null ? null : Type.of(catalog).name);
    }
    return copy(plan, facts, literals, maxBytes, false);
  }

  /** The snapshot of a query whose rows were fetched, or that had an Observation; else null. */
  public static String ofRead(Object execution, boolean fetched, boolean literals, int maxBytes) {
    Object plan = call(execution, "analyzed");
    if (is(plan, "Command") || is(plan, "CommandResult") || !fetched && !isObserved(plan)) {
      return null;
    }
    // A typed Dataset's last step makes objects of the columns.
    Object rows = is(plan, "DeserializeToObject") ? field(plan, "child") : plan;
    return copy(rows, new Json(), literals, maxBytes, true);
  }

  private static boolean isObserved(Object plan) {
    Set<Object> seen = Collections.newSetFromMap(new IdentityHashMap<>());
    Deque<Object> waiting = new ArrayDeque<>(Collections.singleton(plan));
    while (!waiting.isEmpty() && !is(waiting.peek(), "CollectMetrics")) {
      Object next = waiting.pop();
      if (seen.add(next)) {
        waiting.addAll(list(call(next, "children")));
      }
    }
    return !waiting.isEmpty();
  }

  /** The snapshot of a DataFrame's plan, which is not run. */
  public static String ofQuery(Object execution, boolean literals, int maxBytes)
      throws InterruptedException, ExecutionException {
    Object plan = call(execution, "analyzed");
    FutureTask<String> task =
        new FutureTask<>(() -> copy(plan, new Json(), literals, maxBytes, true));
    Thread thread = new Thread(null, task, "spark-lineage-snapshot", STACK_BYTES);
    thread.setDaemon(true);
    thread.start();
    return task.get();
  }

  /** The id of the RDD that a job computes, given its SparkListenerJobStart. */
  public static int lastRdd(Object jobStart) {
    int last = -1;
    for (Object stage : list(call(jobStart, "stageInfos"))) {
      for (Object rdd : list(call(stage, "rddInfos"))) {
        last = Math.max(last, (Integer) call(rdd, "id"));
      }
    }
    return last;
  }

  /** Whether a job saves an ML model's metadata. Its own call site is too short to reach the caller. */
  public static boolean savesModel(Object jobStart) {
    return list(call(jobStart, "stageInfos")).stream()
        .flatMap(stage -> list(call(stage, "rddInfos")).stream())
        .anyMatch(rdd -> String.valueOf(call(rdd, "callSite")).startsWith("parallelize at ReadWrite.scala:"));
  }

  /** Spark 4 runs CALL while it analyses it, so only the procedure's own queries show that it ran. */
  public static String ofCall(String procedure) {
    String call = "{\"@\":\"Call\",\"command\":true,\"children\":[],\"procedure\":{\"@\":\"" + procedure + "\"}}";
    return "{\"root\":0,\"nodes\":[" + call + "],\"functions\":{}}";
  }

  private static boolean changesData(Object plan) {
    if (is(plan, "Union") || is(plan, "WithCTE")) {
      return list(call(plan, "children")).stream().anyMatch(Snapshots::changesData);
    }
    if (!is(plan, "Command")) {
      return false;
    }
    Object viewType = field(plan, "viewType");
    return !TOUCHES_NO_DATA.matcher(Type.of(plan).name).matches()
        && (viewType == null || is(viewType, "PersistedView"));
  }

  private static String copy(
      Object plan, Json facts, boolean literals, int maxBytes, boolean result) {
    Names names = new Names(literals);
    try {
      String copy = new PlanCopy(literals, names, maxBytes, false).snapshot(plan, facts, result);
      return names.startAgain() ? new PlanCopy(literals, names, maxBytes, false).snapshot(plan, facts, result) : copy;
    } catch (PlanCopy.TooLarge | StackOverflowError tooLarge) {
      return new PlanCopy(literals, names, maxBytes, true).snapshot(plan, facts, result);
    }
  }
}
