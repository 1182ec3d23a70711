package sparklineage;

import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ThreadLocalRandom;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;

/** The facts about one run of an application, which open each of its spool files. */
final class Application {
  private static final int FORMAT = 1;
  private static final String JOB = "spark.lineage.job";
  // Set by attach(), which can see a prompt that the command line does not show.
  private static final String INTERACTIVE = "_SPARK_LINEAGE_INTERACTIVE";
  private static final String NAMING_KEYS =
      "^(dfs\\.nameservices$|dfs\\.ha\\.namenodes\\.|dfs\\.namenode\\.rpc-address|fs\\.viewfs\\.mounttable\\..*\\.link)";

  /** The properties that say whose work an execution is. Transport settings hold keys: never those. */
  static final List<String> JOB_PROPERTIES = new ArrayList<>();

  static {
    JOB_PROPERTIES.add(JOB);
    String names =
        "parentJobNamespace parentJobName parentRunId rootParentJobNamespace rootParentJobName"
            + " rootParentRunId context namespace appName applicationRunId";
    for (String name : names.split(" ")) {
      JOB_PROPERTIES.add("spark.openlineage." + name);
    }
  }

  final String run;
  final Configuration hadoop;
  private final Object conf;
  private final Settings settings;
  private final Map<String, Object> facts;
  private byte[] header;

  Application(Object context, Settings settings) throws ReflectiveOperationException {
    this.settings = settings;
    conf = Reflect.call(context, "conf");
    hadoop = (Configuration) Reflect.call(context, "hadoopConfiguration");
    String id = Reflect.text(context, "applicationId");
    long started = Reflect.number(context, "startTime");
    String unique = Integer.toHexString(ThreadLocalRandom.current().nextInt());
    run = started + "-" + id.replaceAll("[^\\w-]", "_") + "-" + unique;
    facts =
        Json.object(
            "format", FORMAT,
            "event", "application",
            "run", run,
            "id", id,
            "attempt", Reflect.text(context, "applicationAttemptId"),
            "name", Secrets.masked(Reflect.text(context, "appName")),
            "user", Reflect.text(context, "sparkUser"),
            "host", settings.property("spark.driver.host", null),
            "started", started,
            "spark_version", Reflect.text(context, "version"),
            "master", Secrets.masked(Reflect.text(context, "master")),
            "deploy_mode", Reflect.text(context, "deployMode"),
            "root", settings.projectRoot(),
            "directory", System.getProperty("user.dir"));
  }

  /** Built on first use, off the job's own threads. By then a session has usually begun. */
  synchronized byte[] header() {
    if (header == null) {
      header = factsSoFar();
    }
    return header;
  }

  synchronized byte[] factsSoFar() {
    MainProgram program = MainProgram.ofThisProcess();
    facts.put("script", program.script);
    facts.put("main_class", program.mainClass);
    facts.put("pipeline", program.pipeline);
    facts.put("interactive", program.interactive || settings.environment.containsKey(INTERACTIVE));
    facts.put("default_fs", setting("fs.defaultFS"));
    facts.put("warehouse", Secrets.masked(warehouse()));
    facts.put("metastore", setting("hive.metastore.uris"));
    facts.put("catalog_implementation", settings.property("spark.sql.catalogImplementation", "in-memory"));
    facts.put("hadoop", Secrets.maskedSettings(hadoop.getValByRegex(NAMING_KEYS)));
    facts.put("settings", settings.shareable());
    facts.put("parent", parent());
    return Json.line(facts);
  }

  private String setting(String name) {
    String value = settings.property(name, hadoop.get(name));
    return value == null ? null : Secrets.masked(value);
  }

  /** The first session settles it. Before there is one, it is spelt as that session would. */
  private String warehouse() {
    String given = hadoop.get("hive.metastore.warehouse.dir");
    String directory = System.getProperty("user.dir");
    try {
      String own = Reflect.text(conf, "getOption", "spark.sql.warehouse.dir");
      given = own == null ? given : own;
      Path path = new Path(given == null ? "file:" + directory + "/spark-warehouse" : given);
      URI files = new Path(hadoop.get("fs.defaultFS")).toUri();
      String scheme = path.toUri().getScheme();
      if (scheme != null && !scheme.equals(files.getScheme())) {
        return path.toString();
      }
      String home = "file".equals(files.getScheme()) ? directory : "/user/" + facts.get("user");
      return path.makeQualified(files, new Path(home)).toString();
    } catch (ReflectiveOperationException | RuntimeException noPath) {
      return String.valueOf(given);
    }
  }

  private Map<String, String> parent() {
    Map<String, String> parent = new TreeMap<>();
    for (String key : JOB_PROPERTIES) {
      parent.put(key, settings.property(key, null));
    }
    for (String name : new String[] {"DAG_ID", "TASK_ID", "DAG_RUN_ID"}) {
      parent.put("AIRFLOW_CTX_" + name, settings.environment.get("AIRFLOW_CTX_" + name));
    }
    parent.remove(JOB);
    parent.values().removeIf(value -> value == null);
    return parent;
  }
}
