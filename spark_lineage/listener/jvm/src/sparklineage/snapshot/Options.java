package sparklineage.snapshot;

import static sparklineage.snapshot.Scala.call;
import static sparklineage.snapshot.Scala.field;
import static sparklineage.snapshot.Scala.list;

import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import sparklineage.Json;
import sparklineage.Secrets;

/** Copies the few options that say where data is. Any other may be a credential. */
final class Options {
  private static final Set<String> NAMES =
      PlanCopy.setOf(
          "kafka.bootstrap.servers bootstrap.servers topic subscribe subscribepattern assign"
              + " table keyspace database collection dataset project hbase.table"
              + " hbase.table.name es.resource resource sfdatabase sfschema hoodie.table.name"
              + " spark.mongodb.database spark.mongodb.collection partitionoverwritemode"
              + " rewritten-file-scan-task-set-id readchangefeed readchangedata replaceusing branch"
              + " hoodie.datasource.query.incremental.format hoodie.datasource.write.operation"
              + " hoodie.datasource.write.payload.class hoodie.datasource.write.recordkey.field"
              + " hoodie.datasource.write.partitionpath.field hoodie.table.recordkey.fields"
              + " hoodie.table.partition.fields");
  private static final Set<String> PATHS = PlanCopy.setOf("path basepath location");
  private static final Set<String> URLS = PlanCopy.setOf("url sfurl");
  private static final Set<String> QUERIES = PlanCopy.setOf("dbtable query preparequery");

  private Options() {}

  /** Writes the options that may leave, or a partition's keys; false if there are none. */
  static boolean write(Json out, Object map, boolean partition) {
    Map<String, Object> options = read(map);
    int start = out.open('{').length();
    String url = String.valueOf(options.get("url"));
    for (Map.Entry<String, Object> option : options.entrySet()) {
      String key = option.getKey();
      Object value = option.getValue();
      if (partition) {
        out.key(key).raw(value == null ? "false" : "true");
      } else if (value instanceof String) {
        out.put(key, allowed(key, (String) value, url));
      }
    }
    return out.close('}').length() > start + 1;
  }

  /** Whether a relation is the result of a query sent to a database, which names its columns. */
  static boolean isQuery(Object relation) {
    Object table = field(field(relation, "jdbcOptions"), "tableOrQuery");
    return table != null && table.toString().contains("(");
  }

  /** The conditions given as `predicates`. Those made from a partition column omit no row. */
  static void writePredicates(Json out, Object relation) {
    Object options = field(relation, "jdbcOptions");
    Set<String> masked = new LinkedHashSet<>();
    for (Object part : list(field(relation, "parts"))) {
      String condition = (String) field(part, "whereClause");
      if (condition != null && field(options, "partitionColumn") == null) {
        masked.add("(" + Masking.query(condition, (String) field(options, "url")) + ")");
      }
    }
    out.put("predicates", masked.isEmpty() ? null : String.join(" OR ", masked));
  }

  private static String allowed(String key, String value, String url) {
    if (QUERIES.contains(key)) {
      return Masking.query(value, url);
    }
    if (URLS.contains(key)) {
      return Masking.url(value);
    }
    if (key.equals("replacewhere") || key.equals("replaceon")) {
      return Masking.sql(value);
    }
    if (PATHS.contains(key) || key.equals("paths")) {
      return Secrets.withoutQuery(value);
    }
    return NAMES.contains(key) ? Secrets.withoutCredentials(value) : null;
  }

  static Map<String, Object> read(Object map) {
    Map<String, Object> options = new LinkedHashMap<>();
    if (map instanceof Map) {
      ((Map<?, ?>) map).forEach((key, value) -> options.put(lower(key), value));
    } else {
      list(map).forEach(entry -> options.put(lower(call(entry, "_1")), call(entry, "_2")));
    }
    return options;
  }

  private static String lower(Object key) {
    return key instanceof String ? ((String) key).toLowerCase(Locale.ROOT) : "";
  }
}
