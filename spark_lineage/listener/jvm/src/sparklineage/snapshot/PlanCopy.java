package sparklineage.snapshot;

import static sparklineage.snapshot.Scala.call;
import static sparklineage.snapshot.Scala.field;
import static sparklineage.snapshot.Scala.is;
import static sparklineage.snapshot.Scala.list;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Deque;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import sparklineage.Json;
import sparklineage.Secrets;

/** One snapshot in the making: a flat list of nodes, each after the nodes it refers to. */
final class PlanCopy {
  /** Thrown when the snapshot outgrows its bound. */
  static final class TooLarge extends RuntimeException {
    private static final long serialVersionUID = 1;

    TooLarge() {
      super(null, null, false, false);
    }
  }

  // Spark computes these nodes' output anew at each call, all the way down, and the reader can
  // tell it from their children and fields.
  private static final Set<String> PLAIN_OUTPUT =
      setOf(
          "Project Aggregate Filter Sort SubqueryAlias Join Window Union Distinct Deduplicate"
              + " GlobalLimit LocalLimit WithCTE CTERelationDef View ResolvedHint Repartition"
              + " RepartitionByExpression");
  private static final Set<String> STORED =
      setOf(
          "LogicalRelation HiveTableRelation DataSourceV2Relation DataSourceV2ScanRelation"
              + " StreamingDataSourceV2Relation StreamingDataSourceV2ScanRelation"
              + " StreamingRelation StreamingRelationV2 StreamingExecutionRelation");
  // Rows, and second copies of what is copied anyway.
  private static final Set<String> SKIPPED =
      setOf(
          "output children cteDefs rows dataCols partitionCols analyzedQuery"
              + " originalPlanWithPredicates"
              + " originConstraints outputOrdering outputPartitioning groupFilterCondition"
              + " fileIndex existingTableOpt deserializer keyDeserializer valueDeserializer"
              + " leftDeserializer rightDeserializer");
  private static final Set<String> CHILDREN = setOf("child left right");
  private static final int LONGEST_SQL = 256 << 10;

  final boolean literals;
  /** Whether to keep only what is read and written, the whole plan having proved too large. */
  final boolean outline;
  final Names names;
  final Attributes attributes = new Attributes(this);
  final ExpressionCopy expressions = new ExpressionCopy(this);
  boolean writesToKafka;
  /** Only in a command or a persistent view: a relation gives its columns as its output. */
  boolean copiesSchemas;

  private final ValueCopy values = new ValueCopy(this);
  private final int maxBytes;
  private final Json nodes = new Json();
  private final Map<Object, Integer> copied = new IdentityHashMap<>();
  private int count;

  PlanCopy(boolean literals, Names names, int maxBytes, boolean outline) {
    this.names = names;
    this.literals = literals;
    this.maxBytes = maxBytes;
    this.outline = outline;
  }

  static Set<String> setOf(String words) {
    return new HashSet<>(Arrays.asList(words.split(" ")));
  }

  String snapshot(Object plan, Json facts, boolean result) {
    Json out = new Json().open('{');
    out.key("format").number(Snapshots.FORMAT).add(facts).flag("truncated", outline);
    out.key("root").number(node(plan));
    if (!outline) {
      if (result) {
        attributes.writeSchema(out.key("columns"), list(call(plan, "output")), true);
      }
      out.put("sql", sqlOf(plan));
    }
    out.key("nodes").open('[').add(nodes).close(']');
    attributes.writeTables(out);
    expressions.writeFunctions(out);
    if (!outline && out.length() >= maxBytes) {
      throw new TooLarge();
    }
    return out.close('}').toString();
  }

  /** Copies a node, once however often it is referred to, and returns its place in the list. */
  int node(Object plan) {
    Integer known = copied.get(plan);
    if (known != null) {
      return known;
    }
    Type type = Type.of(plan);
    List<Object> children = list(call(plan, "children"));
    boolean writes = writes(plan);
    Json out = new Json().open('{');
    boolean query = outline && !writes && children.stream().noneMatch(PlanCopy::writes);
    if (query && !children.isEmpty()) {
      writeLeaves(out.put("@", "Outline"), plan);
    } else {
      writesToKafka |= writes && isKafkaWrite(plan);
      out.put("@", type.name).flag("command", writes);
      writeChildren(out, children);
      writeFields(out, plan, type, writes);
      if (!outline) {
        writeColumns(out, plan, type, writes, children.isEmpty());
      }
    }
    checkSize(out);
    nodes.add(out.close('}'));
    copied.put(plan, count);
    return count++;
  }

  void checkSize(Json unfinished) {
    if (!outline && nodes.length() + unfinished.length() > maxBytes) {
      throw new TooLarge();
    }
  }

  private void writeChildren(Json out, List<Object> children) {
    out.key("children").open('[');
    for (Object child : children) {
      out.number(node(child));
    }
    out.close(']');
  }

  private void writeFields(Json out, Object plan, Type type, boolean writes) {
    if (type.is("CommandResult")) {
      return;
    }
    for (String name : type.parameters()) {
      Object value = field(plan, name);
      boolean rows = name.equals("data") && !is(value, "Dataset");
      boolean isChild = is(value, "LogicalPlan") && CHILDREN.contains(name) && !writes;
      if (!rows && !isChild && !SKIPPED.contains(name)) {
        copiesSchemas = writes || Boolean.FALSE.equals(field(plan, "isTempView"));
        boolean keys = name.equals("partitionSpec") && is(value, "scala.collection.Map");
        values.member(out, keys ? "partition" : name, value, 0);
      }
    }
    if (type.is("RowLevelWrite")) {
      out.put("operation", Scala.text(call(call(plan, "operation"), "command")));
    }
    if (writes && field(plan, "procedure") != null) {
      Procedures.writeArguments(out, field(plan, "procedure"), field(plan, "args"));
    }
    if (writes && is(field(plan, "dataSource"), "DeltaDataSource")) {
      Object path = Options.read(field(plan, "options")).get("path");
      TableState.writeOpenLogs(out, field(plan, "dataSource"), String.valueOf(path));
    }
    if (type.is("LocalRelation")) {
      out.flag("inline", call(call(plan, "origin"), "sqlText") != null);
    }
  }

  private void writeColumns(Json out, Object plan, Type type, boolean writes, boolean leaf) {
    if (writes) {
      Object query = queryOf(plan);
      if (query != null) {
        // Kafka has no use for a query's names, and a view's column list replaces them.
        boolean kept = !writesToKafka && list(field(plan, "userSpecifiedColumns")).isEmpty();
        attributes.writeSchema(out.key("columns"), list(call(query, "output")), kept);
      }
    } else if (!PLAIN_OUTPUT.contains(type.name)) {
      List<Object> output = list(call(plan, "output"));
      if (type.is("LogicalRDD")) {
        output.forEach(attribute -> names.noteReadFromRdd((String) Scala.held(attribute, "name")));
      }
      boolean source = leaf && !type.is("CTERelationRef");
      if (source) {
        boolean stored = STORED.contains(type.name) && !Options.isQuery(field(plan, "relation"));
        attributes.writeSchema(out.key("columns"), output, stored);
        attributes.noteStored(stored ? output : Collections.emptyList());
      }
      attributes.writeIds(out.key("out"), output, source);
    }
  }

  private void writeLeaves(Json out, Object plan) {
    Set<Object> seen = Collections.newSetFromMap(new IdentityHashMap<>());
    Deque<Object> waiting = new ArrayDeque<>(Collections.singleton(plan));
    List<Integer> leaves = new ArrayList<>();
    while (!waiting.isEmpty() && nodes.length() + 8 * leaves.size() < maxBytes / 2) {
      Object next = waiting.pop();
      if (seen.add(next)) {
        List<Object> children = list(call(next, "children"));
        if (children.isEmpty()) {
          leaves.add(node(next));
        }
        waiting.addAll(children);
        waiting.addAll(list(call(next, "subqueries")));
      }
    }
    out.key("children").raw(leaves.toString());
  }

  private static boolean writes(Object plan) {
    Type type = Type.of(plan);
    return type.is("Command") || type.name.startsWith("WriteTo");
  }

  private static boolean isKafkaWrite(Object plan) {
    Object table = field(plan, "table");
    Object streamed = field(field(plan, "relation"), "table");
    Object[] targets = {field(plan, "dataSource"), table, field(table, "table"), streamed};
    return Arrays.stream(targets).anyMatch(t -> t != null && Type.of(t).name.startsWith("Kafka"));
  }

  private static Object queryOf(Object command) {
    Object query = field(command, "query");
    if (query == null) {
      query = field(command, "plan");
    }
    if (query == null) {
      query = ValueCopy.planOf(field(command, "data"));
    }
    return is(query, "LogicalPlan") ? query : null;
  }

  private String sqlOf(Object plan) {
    Object origin = call(plan, "origin");
    if (call(origin, "sqlText") == null) {
      origin = call(queryOf(plan), "origin");
    }
    String sql = (String) call(origin, "sqlText");
    if (sql == null || call(origin, "objectType") != null) {
      return null;
    }
    sql = literals ? Secrets.sqlWithoutCredentials(sql) : Masking.sql(sql);
    return sql.length() > Math.min(LONGEST_SQL, maxBytes / 4) ? null : sql;
  }
}
