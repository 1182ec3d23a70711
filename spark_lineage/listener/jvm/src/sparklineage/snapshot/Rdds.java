package sparklineage.snapshot;

import static sparklineage.snapshot.Scala.call;
import static sparklineage.snapshot.Scala.field;
import static sparklineage.snapshot.Scala.is;
import static sparklineage.snapshot.Scala.list;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.Deque;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.hadoop.conf.Configuration;
import sparklineage.Json;
import sparklineage.Secrets;

/** Copies what an RDD already knows of the scans beneath it. Nothing is computed for this. */
public final class Rdds {
  private static final int MOST_VISITED = 10_000;
  /** What Hadoop's input and output formats call the options that name data. */
  private static final String[][] INPUTS = {
    {"hbase.mapreduce.inputtable", "hbase.table"},
    {"mapreduce.jdbc.input.table.name", "dbtable"},
    {"mapreduce.jdbc.input.query", "query"},
    {"mapreduce.jdbc.url", "url"},
    {"es.resource", "es.resource"},
  };
  private static final String[][] OUTPUTS = {
    {"mapreduce.output.fileoutputformat.outputdir", "path"},
    {"hbase.mapred.outputtable", "hbase.table"},
    {"mapreduce.jdbc.output.table.name", "dbtable"},
    {"mapreduce.jdbc.url", "url"},
    {"es.resource", "es.resource"},
  };

  private Rdds() {}

  /** The long call site of a job, given its SparkListenerJobStart. */
  public static String callSite(Object jobStart) {
    return (String) call(lastStage(jobStart), "details");
  }

  public static boolean runsPython(Object jobStart) {
    List<Object> rdds = list(call(lastStage(jobStart), "rddInfos"));
    return rdds.stream().anyMatch(rdd -> "PythonRDD".equals(call(rdd, "name")));
  }

  /** The scans beneath a job. Without its final stage, only what its event says of them. */
  public static String scans(Object jobStart, Object finalStage) {
    Json out = new Json();
    if (finalStage != null) {
      writeScans(out, call(finalStage, "rdd"));
      return out.toString();
    }
    out.open('[');
    for (Object stage : list(call(jobStart, "stageInfos"))) {
      for (Object rdd : list(call(stage, "rddInfos"))) {
        if (list(call(rdd, "parentIds")).isEmpty()) {
          String name = (String) call(rdd, "name");
          start(out, rdd).put("paths", name.contains("/") ? Secrets.withoutQuery(name) : null).close('}');
        }
      }
    }
    return out.close(']').toString();
  }

  /** The options of the Hadoop output format that a job's tasks were given. */
  public static String output(Object finalStage) {
    Object task = field(finalStage, "func");
    Json out = new Json();
    for (String name : task == null ? Collections.<String>emptySet() : Type.of(task).fields().keySet()) {
      if (is(field(task, name), "HadoopWriteConfigUtil")) {
        writeOptions(out, (Configuration) field(field(field(task, name), "conf"), "value"), OUTPUTS);
        return out.toString();
      }
    }
    return "{}";
  }

  static void write(Json out, Object rdd) {
    out.open('{').key("id").number((Integer) call(rdd, "id"));
    writeScans(out.flag("checkpoint", field(rdd, "checkpointData") != null).key("scans"), rdd);
    out.close('}');
  }

  private static void writeScans(Json out, Object rdd) {
    out.open('[');
    Set<Object> seen = Collections.newSetFromMap(new IdentityHashMap<>());
    Deque<Object> waiting = new ArrayDeque<>(Collections.singleton(rdd));
    while (!waiting.isEmpty() && seen.size() < MOST_VISITED) {
      Object next = waiting.pop();
      if (seen.add(next)) {
        scan(out, next);
        waiting.addAll(parents(next));
      }
    }
    out.close(']');
  }

  private static Object lastStage(Object jobStart) {
    List<Object> stages = list(call(jobStart, "stageInfos"));
    return stages.stream().max(Comparator.comparing(stage -> (Integer) call(stage, "stageId"))).orElse(null);
  }

  private static void writeOptions(Json out, Configuration conf, String[][] names) {
    Map<String, String> options = new LinkedHashMap<>();
    for (String[] name : names) {
      options.put(name[1], conf.get(name[0]));
    }
    Options.write(out, options, false);
  }

  private static List<Object> parents(Object rdd) {
    Object dependencies = field(rdd, "dependencies_");
    List<Object> parents = new ArrayList<>();
    for (Object dependency : list(dependencies == null ? field(rdd, "deps") : dependencies)) {
      parents.add(call(dependency, "rdd"));
    }
    parents.removeIf(parent -> parent == null);
    return parents;
  }

  private static void scan(Json out, Object rdd) {
    if (is(rdd, "FileScanRDD")) {
      start(out, rdd);
      Set<Object> files = new LinkedHashSet<>();
      for (Object partition : list(field(rdd, "filePartitions"))) {
        list(field(partition, "files")).forEach(file -> files.add(call(file, "toPath")));
      }
      ValueCopy.paths(out.key("files"), new ArrayList<>(files));
      out.key("columns").open('[');
      for (Object column : list(field(field(rdd, "readSchema"), "fields"))) {
        out.string((String) field(column, "name"));
      }
      out.close(']').close('}');
    } else if (is(rdd, "HadoopRDD") || is(rdd, "NewHadoopRDD")) {
      hadoopScan(start(out, rdd), rdd);
      out.close('}');
    } else if (is(rdd, "DataSourceRDD")) {
      start(out, rdd).close('}');
    } else if (field(rdd, "checkpointData") != null) {
      out.open('{').key("checkpoint").number((Integer) call(rdd, "id")).close('}');
    } else if (is(rdd, "JDBCRDD")) {
      Object options = field(field(rdd, "options"), "parameters");
      Options.write(start(out, rdd).key("options"), options, false);
      out.close('}');
    }
  }

  private static void hadoopScan(Json out, Object rdd) {
    // SparkContext names such an RDD after the paths it was given. Otherwise the format has them.
    Configuration conf = (Configuration) field(rdd, "_conf");
    String paths = conf == null ? null : conf.get("mapreduce.input.fileinputformat.inputdir");
    paths = paths == null ? (String) field(rdd, "name") : paths;
    if (paths != null) {
      out.put("paths", Secrets.withoutQuery(paths));
    } else if (conf != null) {
      writeOptions(out.key("options"), conf, INPUTS);
    } else {
      Set<Object> files = new LinkedHashSet<>();
      for (Object partition : list(field(rdd, "partitions_"))) {
        files.add(call(field(field(partition, "inputSplit"), "t"), "getPath"));
      }
      files.remove(null);
      ValueCopy.paths(out.key("files"), new ArrayList<>(files));
    }
  }

  /** The scope is the operator that made the RDD, such as "Scan parquet db.table". */
  private static Json start(Json out, Object rdd) {
    String scope = (String) call(field(rdd, "scope"), "name");
    boolean namesTable = scope != null && scope.matches("Scan \\w+ [\\w.`]+|BatchScan [\\w`]+\\.[\\w.`]+");
    String table = namesTable ? scope.substring(scope.lastIndexOf(' ') + 1) : null;
    return out.open('{').put("table", table);
  }
}
