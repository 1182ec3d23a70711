package sparklineage.snapshot;

import static sparklineage.snapshot.Scala.call;
import static sparklineage.snapshot.Scala.field;
import static sparklineage.snapshot.Scala.is;
import static sparklineage.snapshot.Scala.list;

import java.lang.reflect.Field;
import java.util.List;
import java.util.Map;
import sparklineage.Json;
import sparklineage.Secrets;

/**
 * Copies what a table format's objects remember of their table. It follows fields, since their
 * methods may refresh the table first.
 */
final class TableState {
  /** The plan is copied after the write has ended, and by then others may have followed it. */
  private static final int LATEST_COMMITS = 4;
  private static final String ICEBERG_METADATA =
      "ops.currentMetadata ops.current ops.staticMetadata this$0.current";
  private static final String DELTA_METADATA =
      "_reconstructedProtocolMetadataAndICT.metadata checksumOpt.metadata";
  private static final String[] PAIMON_PAST =
      ("scan.snapshot-id scan.version scan.tag-name scan.timestamp scan.timestamp-millis"
              + " scan.watermark incremental-between incremental-between-timestamp")
          .split(" ");

  private TableState() {}

  /** The first value that one of these routes leads to. A route is fields' names, with dots. */
  static Object at(Object start, String routes) {
    for (String route : routes.split(" ")) {
      Object value = start;
      for (String name : route.split("\\.")) {
        value = field(value, name);
      }
      if (value != null) {
        return value;
      }
    }
    return null;
  }

  /** Adds members to a connector's object. */
  static void write(Json out, Object holder) {
    Object table = at(holder, "icebergTable originTable table");
    Object index = field(holder, "location");
    if (is(holder, "RowLevelOperationTable") || is(holder, "RollbackStagedTable")) {
      write(out, table);
    } else if (is(table, "org.apache.iceberg.Table")) {
      iceberg(out, holder, table);
    } else if (is(table, "org.apache.paimon.table.Table")) {
      paimon(out, table);
    } else if (is(holder, "DeltaLog")) {
      deltaLog(out, holder);
    } else if (is(index, "TahoeFileIndex")) {
      deltaFiles(out, index);
    } else if (is(holder, "DeltaCDFRelation")) {
      out.flag("past", true);
    } else if (is(index, "HoodieFileIndex") || is(field(holder, "metaClient"), "HoodieTableMetaClient")) {
      hudi(out, holder, at(holder, "metaClient location.metaClient"));
    }
  }

  private static void iceberg(Json out, Object holder, Object table) {
    boolean system = is(table, "BaseMetadataTable");
    Object base = system ? field(table, "table") : table;
    Object metadata = at(base, ICEBERG_METADATA);
    out.put("format", "iceberg").put("system", system ? Type.of(table).name : null);
    place(out, "name", at(base, "name this$0.tableName"));
    place(out, "location", field(metadata, "location"));
    Object pinned = at(holder, field(holder, "timeTravel") == null ? "snapshotId" : "snapshot.snapshotId");
    out.put("version", Scala.text(pinned)).flag("past", pinned != null);
    Object branch = field(holder, "branch");
    out.flag("branch", branch != null && !branch.equals("main"));
    List<?> snapshots = (List<?>) field(metadata, "snapshots");
    if (snapshots != null) {
      out.key("commits").open('[');
      for (Object each : snapshots.subList(Math.max(snapshots.size() - LATEST_COMMITS, 0), snapshots.size())) {
        commit(out, field(each, "snapshotId"), field(each, "timestampMillis"));
      }
      out.close(']');
    }
  }

  private static void paimon(Json out, Object table) {
    Object base = table;
    for (Object inner = base; inner != null; inner = at(base, "wrapped dataTable storeTable")) {
      base = inner;
    }
    out.put("system", is(table, "ReadonlyTable") ? Type.of(table).name : null);
    place(out, "location", at(base, "path location"));
    Map<?, ?> options = (Map<?, ?>) at(base, "tableSchema.options");
    if (options != null) {
      boolean past = false;
      for (String key : PAIMON_PAST) {
        past |= options.containsKey(key);
      }
      out.flag("past", past).put("version", (String) options.get("scan.snapshot-id"));
      out.flag("branch", options.get("branch") != null && !options.get("branch").equals("main"));
    }
  }

  private static void hudi(Json out, Object holder, Object client) {
    place(out, "basePath", field(client, "basePath"));
    out.put("version", Scala.text(at(holder, "fileFormat.queryTimestamp")));
    out.flag("past", at(holder, "location.specifiedQueryInstant") instanceof String);
    Object properties = at(client, "tableConfig.props");
    if (properties instanceof Map) {
      int before = out.length();
      if (!Options.write(out.key("tableConfig"), properties, false)) {
        out.cutTo(before);
      }
    }
  }

  private static void deltaFiles(Json out, Object index) {
    // Any other read moves on to the latest version when it is planned.
    if (Boolean.TRUE.equals(field(index, "isTimeTravelQuery"))) {
      out.flag("past", true).put("version", Scala.text(at(index, "snapshotAtAnalysis.version")));
    }
    deltaCommit(out, field(index, "deltaLog"));
  }

  private static void deltaLog(Json out, Object log) {
    deltaCommit(out, log);
    Object metadata = at(at(log, "currentSnapshot.snapshot"), DELTA_METADATA);
    int before = out.length();
    int start = out.key("generated").open('{').length();
    for (Object column : list(field(call(metadata, "schema"), "fields"))) {
      for (Object entry : list(at(column, "metadata.map"))) {
        if ("delta.generationExpression".equals(call(entry, "_1"))) {
          out.put((String) field(column, "name"), Masking.sql((String) call(entry, "_2")));
        }
      }
    }
    if (out.close('}').length() == start + 1) {
      out.cutTo(before);
    }
  }

  private static void deltaCommit(Json out, Object log) {
    Object held = field(log, "currentSnapshot");
    if (held != null) {
      commit(out.key("commits").open('['), at(held, "snapshot.version"), field(held, "updateTimestamp"));
      out.close(']');
    }
  }

  /** A write by path has no table in its plan, but Delta keeps the logs that it has opened. */
  static void writeOpenLogs(Json out, Object source, String path) {
    Object logs;
    try {
      ClassLoader loader = source.getClass().getClassLoader();
      Class<?> companion = Class.forName("org.apache.spark.sql.delta.DeltaLog$", false, loader);
      Field cache = companion.getDeclaredField("deltaLogCache"); // static in Scala 2.13 alone
      cache.setAccessible(true);
      logs = call(Scala.open(cache.get(companion.getField("MODULE$").get(null))), "asMap");
    } catch (ReflectiveOperationException anotherDelta) {
      return;
    }
    String ending = path.replaceAll("^\\w+:|/+$", "").replaceAll("^(\\.*/)+", "");
    out.key("openLogs").open('[');
    for (Object log : list(logs == null ? null : ((Map<?, ?>) logs).values())) {
      if (String.valueOf(field(log, "dataPath")).endsWith(ending)) {
        place(out.open('{'), "dataPath", field(log, "dataPath"));
        deltaLog(out, log);
        out.close('}');
      }
    }
    out.close(']');
  }

  /** A version, and the driver's time at which it was made or taken up. */
  private static void commit(Json out, Object version, Object time) {
    if (version != null && time instanceof Long) {
      out.open('[').string(version.toString()).number((Long) time).close(']');
    }
  }

  private static void place(Json out, String key, Object place) {
    out.put(key, place == null ? null : Secrets.withoutQuery(place.toString()));
  }
}
