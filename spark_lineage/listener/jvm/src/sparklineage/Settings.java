package sparklineage;

import java.io.File;
import java.net.URI;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The few settings that the tap itself needs. The others it only hands on, for the worker to read.
 * They are declared in the package's {@code settings} folder, and a test keeps the defaults equal.
 */
final class Settings {
  private static final String PROPERTY = "spark.lineage.";
  private static final String VARIABLE = "SPARK_LINEAGE_";
  private static final Map<String, Object> DEFAULTS =
      Json.object(
          "buffer_size", "64m",
          "exit_wait", "8s",
          "fail_on_error", "false",
          "literals", "false",
          "queue_size", "1000",
          "selects", "false",
          "snapshot_size", "16m",
          "spool_shared", "false",
          "spool_limit", "1g");
  private static final Pattern FLAG = Pattern.compile("(true|yes|on|1)|false|no|off|0");
  private static final Pattern COUNT = Pattern.compile("\\d{1,18}");
  private static final Pattern SIZE = Pattern.compile("(\\d{1,18})\\s*([kmg]?)(?:i?b)?");
  private static final Pattern DURATION = Pattern.compile("(\\d+(?:\\.\\d+)?)\\s*(ms|s|min|m|h|d|)");
  private static final Map<String, Object> UNITS =
      Json.object("ms", 0.001, "", 1.0, "s", 1.0, "m", 60.0, "min", 60.0, "h", 3600.0, "d", 86400.0);

  final Map<String, String> environment;
  private final Map<String, String> properties;
  private final File directory = new File(System.getProperty("user.dir"));
  private final SettingsFile file;

  Settings(Map<String, String> properties, Map<String, String> environment) {
    this.properties = properties;
    this.environment = environment;
    file = new SettingsFile(directory, environment.get(VARIABLE + "SETTINGS"), this::parsers);
  }

  String property(String key, String fallback) {
    return properties.getOrDefault(key, fallback);
  }

  boolean flag(String name) {
    return read(name, FLAG).group(1) != null;
  }

  long count(String name) {
    return Long.parseLong(read(name, COUNT).group());
  }

  long bytes(String name) {
    Matcher size = read(name, SIZE);
    int power = size.group(2).isEmpty() ? 0 : "kmg".indexOf(size.group(2)) + 1;
    return (long) (Long.parseLong(size.group(1)) * Math.pow(1024, power));
  }

  double seconds(String name) {
    Matcher duration = read(name, DURATION);
    return Double.parseDouble(duration.group(1)) * (Double) UNITS.get(duration.group(2));
  }

  /** The value from the last place that gives one, or null. */
  String text(String name) {
    String given = outsideFile(name);
    Object value = given != null ? given : file.values.get(file.values.containsKey(name) ? name : name.replace('_', '-'));
    return value == null || value.equals("") ? null : value.toString();
  }

  boolean spoolIsRemote() {
    return spool().contains("://");
  }

  /** An absolute path, or the URI of another file system. */
  String spool() {
    String spool = text("spool");
    String home = environment.getOrDefault("HOME", System.getProperty("user.home"));
    if (spool == null && inContainer()) {
      return new File(directory, "spark-lineage-spool").getPath();
    }
    if (spool == null) {
      String state = environment.getOrDefault("XDG_STATE_HOME", "");
      return new File(state.isEmpty() ? home + "/.local/state" : state, "spark-lineage/spool").getAbsolutePath();
    }
    if (spool.startsWith("file:")) {
      return URI.create(spool.replace(" ", "%20")).getPath();
    }
    if (spool.contains("://")) {
      return spool;
    }
    File base = outsideFile("spool") == null ? file.file.getParentFile() : directory;
    return base.toPath().resolve(spool.matches("~(/.*)?") ? home + spool.substring(1) : spool).toString();
  }

  String projectRoot() {
    return file.root.getPath();
  }

  /** Each place's settings without their secrets, so that a later flush needs none of its own. */
  Object shareable() {
    return Json.object(
        "file", file.file == null ? null : file.file.getPath(),
        "values", Secrets.maskedSettings(file.values),
        "text", file.text,
        "environment", Secrets.maskedSettings(startingWith(VARIABLE, environment)),
        "properties", Secrets.maskedSettings(startingWith(PROPERTY, properties)));
  }

  /** Any interpreter may read the file, even where the worker must run on a chosen one. */
  private List<String> parsers(Object namedInFile) {
    List<String> pythons = Interpreters.usual(Interpreters.packageRoot(), this);
    Object chosen = outsideFile("python") != null ? outsideFile("python") : namedInFile;
    if (chosen != null) {
      pythons.add(0, chosen.toString());
    }
    return pythons;
  }

  /** There the user seldom has a home folder. */
  private boolean inContainer() {
    return property("spark.submit.deployMode", "").equals("cluster")
        || property("spark.kubernetes.submitInDriver", "").equals("true");
  }

  private String outsideFile(String name) {
    String variable = environment.get(VARIABLE + name.toUpperCase(Locale.ROOT));
    return property(PROPERTY + name, variable == null || variable.isEmpty() ? null : variable);
  }

  /** A wrong value must not cost a job its lineage, so the default stands in for it. */
  private Matcher read(String name, Pattern form) {
    String given = text(name);
    Matcher matcher = form.matcher(given == null ? "" : given.trim().toLowerCase(Locale.ROOT));
    if (given == null || !matcher.matches()) {
      if (given != null) {
        Log.warnSeldom(name, "the value of " + name + " cannot be read; using " + DEFAULTS.get(name));
      }
      matcher.reset((String) DEFAULTS.get(name)).matches();
    }
    return matcher;
  }

  private static Map<String, String> startingWith(String prefix, Map<String, String> all) {
    Map<String, String> found = new TreeMap<>(all);
    found.keySet().removeIf(key -> !key.startsWith(prefix));
    return found;
  }
}
