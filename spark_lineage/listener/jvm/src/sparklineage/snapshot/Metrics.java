package sparklineage.snapshot;

import static sparklineage.snapshot.Scala.call;
import static sparklineage.snapshot.Scala.field;
import static sparklineage.snapshot.Scala.is;
import static sparklineage.snapshot.Scala.list;

import java.util.Set;
import sparklineage.Json;

/** Copies the counts that Spark kept while it wrote. */
final class Metrics {
  private static final Set<String> COUNTS =
      PlanCopy.setOf(
          "numOutputRows numOutputBytes numFiles numTargetRowsInserted numTargetRowsUpdated"
              + " numTargetRowsDeleted numTargetBytesAdded numTargetFilesAdded numUpdatedRows"
              + " numDeletedRows numAddedBytes numAddedFiles");

  private Metrics() {}

  static void write(Json out, Object executedPlan) {
    Object writer = executedPlan;
    if (is(writer, "AdaptiveSparkPlanExec")) {
      writer = field(writer, "currentPhysicalPlan");
    }
    if (is(writer, "ResultQueryStageExec")) {
      writer = field(writer, "plan");
    }
    // It depends on the session's settings, so only the command that ran knows it.
    Object dynamic = field(field(writer, "cmd"), "dynamicPartitionOverwrite");
    out.flag("dynamic_overwrite", Boolean.TRUE.equals(dynamic));
    writeResolvedName(out, writer);
    Scans.write(out, executedPlan);
    out.key("metrics").open('{');
    Object progress = field(writer, "commitProgress");
    if (progress != null) {
      out.key("numOutputRows").number((Long) call(progress, "numOutputRows"));
    }
    for (Object entry : list(call(field(writer, "cmd"), "metrics"))) {
      String name = (String) call(entry, "_1");
      if (COUNTS.contains(name)) {
        out.key(name).number((Long) call(call(entry, "_2"), "value"));
      }
    }
    out.close('}');
  }

  /** Some commands of table formats keep a name as it was typed, until they are planned. */
  private static void writeResolvedName(Json out, Object command) {
    Object name = field(command, "ident");
    if (is(name, "Identifier") && is(field(command, "catalog"), "CatalogPlugin")) {
      out.key("resolved").open('[').string((String) call(field(command, "catalog"), "name"));
      list(call(name, "namespace")).forEach(part -> out.string((String) part));
      out.string((String) call(name, "name")).close(']');
    }
  }
}
