package sparklineage;

import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;

/** The settings that say what kind of catalog each of a session's catalogs is. */
final class Catalogs {
  private static final String PREFIX = "spark.sql.catalog.";
  private static final Pattern KIND = Pattern.compile("[^.]+(\\.(type|catalog-impl|metastore))?");
  private static final Pattern ADDRESS = Pattern.compile("[^.]+\\.(uri|hadoop\\.hive\\.metastore\\.uris)");

  private Catalogs() {}

  /** Without their prefix, or null if there are none. A session may add a catalog at any time. */
  static Map<String, String> of(Object query) {
    Map<String, String> found = new TreeMap<>();
    try {
      Object state = Reflect.call(Reflect.call(query, "sparkSession"), "sessionState");
      Map<?, ?> settings = (Map<?, ?>) Reflect.call(Reflect.call(state, "conf"), "settings");
      settings.forEach((key, value) -> note(String.valueOf(key), String.valueOf(value), found));
    } catch (ReflectiveOperationException | RuntimeException unknown) {
      return null;
    }
    return found.isEmpty() ? null : found;
  }

  private static void note(String key, String value, Map<String, String> found) {
    String name = key.startsWith(PREFIX) ? key.substring(PREFIX.length()) : null;
    // The address of any other kind of catalog may hold a password.
    if (name != null && (KIND.matcher(name).matches() || value.startsWith("thrift://") && ADDRESS.matcher(name).matches())) {
      found.put(name, Secrets.masked(value));
    }
  }
}
