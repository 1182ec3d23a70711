package sparklineage.snapshot;

import static sparklineage.snapshot.Scala.call;
import static sparklineage.snapshot.Scala.field;
import static sparklineage.snapshot.Scala.is;
import static sparklineage.snapshot.Scala.list;
import static sparklineage.snapshot.TableState.at;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import sparklineage.Json;

/** Copies, for each scan of a plan that has run, what it read: how many rows, and which version. */
final class Scans {
  /** With more, none is copied: a part of them would give counts that are too low. */
  private static final int MOST_SCANS = 200;
  private static final int MOST_PATHS = 50;

  private Scans() {}

  static void write(Json out, Object executedPlan) {
    int before = out.length();
    try {
      write(out, find(executedPlan));
    } catch (RuntimeException unreadable) { // a connector's figures are not worth the plan
      out.cutTo(before);
    }
  }

  private static void write(Json out, List<Object> scans) {
    if (scans.isEmpty() || scans.size() > MOST_SCANS) {
      return;
    }
    ValueCopy values = new ValueCopy(new PlanCopy(false, new Names(false), Integer.MAX_VALUE, true));
    out.key("scans").open('[');
    for (Object scan : scans) {
      out.open('{');
      writeSubject(out, scan, values);
      // A command may plan its query anew, and never run the scans that it was given.
      boolean ran = field(scan, "inputRDD") != null || !Type.of(scan).fields().containsKey("inputRDD");
      for (Object entry : list(ran ? call(scan, "metrics") : null)) {
        if ("numOutputRows".equals(call(entry, "_1"))) {
          out.key("rows").number((Long) call(call(entry, "_2"), "value"));
        }
      }
      out.put("version", Scala.text(versionOf(scan))).close('}');
    }
    out.close(']');
  }

  private static List<Object> find(Object root) {
    List<Object> scans = new ArrayList<>();
    Set<Object> seen = Collections.newSetFromMap(new IdentityHashMap<>());
    Deque<Object> waiting = new ArrayDeque<>(Collections.singleton(root));
    while (!waiting.isEmpty() && scans.size() <= MOST_SCANS) {
      Object plan = waiting.pop();
      Type type = Type.of(plan);
      if (!seen.add(plan)) {
        continue;
      }
      if (type.is("AdaptiveSparkPlanExec") || type.is("QueryStageExec")) {
        waiting.add(at(plan, "currentPhysicalPlan plan"));
        continue;
      }
      if (type.is("DataSourceScanExec") || type.is("BatchScanExec") || type.is("HiveTableScanExec")) {
        scans.add(plan);
      }
      waiting.addAll(list(call(plan, "children")));
      waiting.addAll(list(call(plan, "subqueries")));
    }
    return scans;
  }

  private static void writeSubject(Json out, Object scan, ValueCopy values) {
    Object name = at(scan, "tableIdentifier relation.tableMeta.identifier");
    Object holder = at(scan, "relation table");
    if (name != null) {
      values.member(out, "identifier", name, 0);
    } else if (!is(holder, "HadoopFsRelation") || list(call(field(holder, "location"), "rootPaths")).size() <= MOST_PATHS) {
      values.member(out, "holder", holder, 0);
    }
  }

  private static Object versionOf(Object scan) {
    Object report = at(scan, "scan.scanReportSupplier");
    if (report instanceof Supplier) { // Iceberg's, which returns the report that it keeps
      return field(((Supplier<?>) report).get(), "snapshotId");
    }
    if (!is(field(scan, "scan"), "PaimonBaseScan")) {
      return at(scan, "relation.location.preparedScan.version relation.fileFormat.queryTimestamp");
    }
    long latest = -1;
    for (Object partition : list(field(scan, "inputPartitions"))) {
      for (Object split : list(field(partition, "splits"))) {
        Object snapshot = field(split, "snapshotId");
        latest = Math.max(latest, snapshot instanceof Long ? (Long) snapshot : -1);
      }
    }
    return latest < 0 ? null : latest;
  }
}
