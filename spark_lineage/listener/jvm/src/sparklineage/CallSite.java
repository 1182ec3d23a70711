package sparklineage;

import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Who asked Spark for an execution or a job.
 *
 * <p>Spark's long call site is its own last frame, followed by the caller's stack. Its short one is
 * the only place where PySpark says which line of Python asked.
 */
final class CallSite {
  private static final Pattern FRAME = Pattern.compile("\\(([^():]+):(\\d{1,9})\\)");
  private static final Pattern NOT_USER_CODE =
      Pattern.compile("^(?:\\S*/)?(?:java|jdk|sun|scala|py4j|org\\.apache|org\\.sparkproject)\\.");
  /** Line 0 is that of a class that the JVM makes for a method that py4j calls often. */
  private static final Pattern PYTHON = Pattern.compile("(\\w+) at (.{1,1000}\\.py|<[\\w -]+>):([1-9]\\d{0,8})");
  /** The methods that hand rows, or something made of them, to their caller. */
  private static final Pattern FETCHES =
      Pattern.compile(
          "org\\.apache\\.spark\\.(?:SparkContext|(?:rdd|api\\.java)\\.\\w+"
              + "|sql\\.(?:classic\\.)?(?:Dataset|DataFrameStatFunctions))\\$?\\.(?:\\$anonfun\\$)?"
              + "((?:collect|take|tail|head|first|top|toLocalIterator|toPythonIterator|foreach|reduce|tree"
              + "|aggregate|fold|sum|min|max|mean|st|variance|lookup|countBy|countMin|histogram|runJob"
              + "|approxQuantile|corr|cov|bloomFilter|freqItems)[A-Za-z]*)");
  /** PySpark counts an RDD by collecting the counts. */
  private static final Pattern ONLY_COUNTS = Pattern.compile("count(Approx\\w*)?|zipWithIndex|sortBy(Key)?");
  private static final Pattern BOOKKEEPING =
      Pattern.compile(
          "(?:org\\.apache\\.(?:hudi|iceberg|paimon|spark\\.api\\.python\\.(?:SerDeUtil|PythonRDD\\$\\.infer))"
              + "|io\\.delta|com\\.databricks\\.spark\\.util)");
  private static final Pattern PROCEDURE = Pattern.compile("\\.procedures\\.(\\w+Procedure)\\.");

  private final String stack;
  private final String called;
  private final String caller;
  private Matcher python;

  CallSite(String longForm, String shortForm) {
    stack = longForm == null ? "" : longForm;
    String[] frames = stack.split("\n", 3);
    called = frames[0];
    caller = frames.length > 1 ? frames[1] : "";
    notePython(shortForm);
  }

  /** A job's description takes the place of an execution's short form, but not of a job's. */
  void notePython(String shortForm) {
    if (python == null && shortForm != null && shortForm.contains(" at ")) {
      Matcher matcher = PYTHON.matcher(shortForm);
      python = matcher.matches() ? matcher : null;
    }
  }

  boolean isInPython() {
    return python != null;
  }

  /** PySpark names its outermost call, which here is the one that Spark made into Python. */
  private boolean isInCallback() {
    return python != null && python.group(2).contains("/py4j/");
  }

  boolean isInStream() {
    return called.contains(".DataStreamWriter.");
  }

  boolean isInSqlText() {
    return called.contains(".SparkSession.sql(");
  }

  boolean isInSqlServer() {
    return called.contains(".hive.thriftserver.") || caller.contains("org.apache.kyuubi.");
  }

  /** The class of the table format's procedure that asked, or null. */
  String procedure() {
    Matcher frame = PROCEDURE.matcher(stack);
    return stack.contains(".procedures.") && frame.find() ? frame.group(1) : null;
  }

  /** The call by which the job's code got hold of data, such as "first", or null if it got none. */
  String fetch() {
    if (isInCallback()) {
      return "foreachBatch";
    }
    if (python != null) {
      return ONLY_COUNTS.matcher(python.group(1)).matches() ? null : python.group(1);
    }
    Matcher method = FETCHES.matcher(called);
    if (!method.lookingAt() || BOOKKEEPING.matcher(caller).lookingAt()) {
      return null;
    }
    return caller.startsWith("org.apache.spark.ml") ? "fit" : method.group(1);
  }

  /** The file and line in the job's own code, or null. */
  Map<String, Object> place() {
    if (python != null && !isInCallback()) {
      return Json.object("file", Secrets.withoutQuery(python.group(2)), "line", Integer.valueOf(python.group(3)));
    }
    Matcher frame = FRAME.matcher(caller);
    return !NOT_USER_CODE.matcher(caller).find() && frame.find()
        ? Json.object("file", frame.group(1), "line", Integer.valueOf(frame.group(2)))
        : null;
  }
}
