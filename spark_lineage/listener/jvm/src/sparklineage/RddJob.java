package sparklineage;

import java.util.Map;
import java.util.Properties;
import java.util.stream.Stream;
import sparklineage.snapshot.Rdds;

/** A job that saves an RDD, or hands its rows to the job's code. It has no plan to copy. */
final class RddJob {
  private final Object start;
  private final CallSite site;
  /** Null for a job that saves. */
  private final String fetch;
  /** Null if the job was over before its event came. */
  private Object finalStage;

  private RddJob(Object start, CallSite site, String fetch) {
    this.start = start;
    this.site = site;
    this.fetch = fetch;
  }

  /** Null for any other job. One inside a stream's batch belongs to that batch's execution too. */
  static RddJob started(Object start, Properties properties, boolean inExecution, Object scheduler)
      throws ReflectiveOperationException {
    String shortForm = properties.getProperty("callSite.short");
    boolean saves = properties.getProperty("spark.rdd.scope", "").contains("\"saveAs");
    if (inExecution && !saves && shortForm == null) {
      return null;
    }
    // Only the scheduler holds the RDD, and only while the job runs. Reading its map changes nothing.
    Object active = Reflect.call(Reflect.call(scheduler, "jobIdToActiveJob"), "get", Reflect.call(start, "jobId"));
    CallSite site = new CallSite(Rdds.callSite(start), shortForm);
    String fetch = saves ? null : site.fetch();
    if (!saves && (fetch == null || inExecution && !(site.isInPython() && Rdds.runsPython(start)))) {
      return null;
    }
    RddJob job = new RddJob(start, site, fetch);
    job.finalStage = active == null ? null : Reflect.call(active, "finalStage");
    return job;
  }

  /** Whether it only repeats another's fetch, as each round of a model's training does. */
  static boolean repeats(Map<String, Object> event, Map<String, Object> earlier) {
    return earlier != null
        && event.containsKey("fetch")
        && Stream.of("fetch", "call_site", "scans")
            .allMatch(key -> String.valueOf(event.get(key)).equals(String.valueOf(earlier.get(key))));
  }

  Map<String, Object> describe(Object end, boolean literals) throws ReflectiveOperationException {
    Object result = Reflect.call(end, "jobResult");
    boolean failed = result.getClass().getName().endsWith(".JobFailed");
    Map<String, Object> event =
        Json.object(
            "event", "rdd_job",
            "id", "job " + Reflect.number(start, "jobId"),
            "started", Reflect.number(start, "time"),
            "ended", Reflect.number(end, "time"),
            "failure", failed ? Execution.describe((Throwable) Reflect.call(result, "exception"), literals) : null,
            "call_site", site.place(),
            "scans", new Json().raw(Rdds.scans(start, finalStage)));
    if (fetch != null) {
      event.put("fetch", fetch);
    } else {
      event.put("output", new Json().raw(Rdds.output(finalStage)));
    }
    return event;
  }
}
