package sparklineage.snapshot;

import static sparklineage.snapshot.Scala.call;
import static sparklineage.snapshot.Scala.field;
import static sparklineage.snapshot.Scala.is;
import static sparklineage.snapshot.Scala.list;

import java.net.URI;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import sparklineage.Json;
import sparklineage.Secrets;

/** Copies the value of a node's field. Text is copied only from fields that hold names. */
final class ValueCopy {
  private static final Set<String> NAMES =
      PlanCopy.setOf(
          "provider className shortName newName sourceName topic targetColNameParts userSpecifiedColumns"
              + " databaseName namespace table columnAliases");
  private static final Set<String> COLUMNS = PlanCopy.setOf("outputColumnNames partitionColumnNames");
  private static final Set<String> PATHS = PlanCopy.setOf("path paths location targetLocation sourcePath");
  private static final Set<String> IDS = PlanCopy.setOf("id cteId loopId");
  private static final Set<String> PARTITIONS = PlanCopy.setOf("partition staticPartitions");
  /** Where connectors' objects keep what says which data they stand for. */
  private static final String[] PLACES =
      ("path paths location locationUri dataPath options parameters jdbcOptions sourceOptions"
              + " catalogTable v1Table deltaLog fileFormat ident topic executorKafkaParams"
              + " tableSpec provider className shortName sourceTable")
          .split(" ");
  /** Objects of these kinds are searched for the fields above. */
  private static final String[] CONNECTORS =
      ("BaseRelation org.apache.spark.sql.connector.catalog.Table Sink SparkDataStream Scan"
              + " CreatableRelationProvider FileFormat JDBCOptions DeltaLog DeltaOptions"
              + " CatalogStorageFormat TableSpecBase DataSource CloneSource Procedure")
          .split(" ");
  /** Connectors for which the option "path" is sure to be a file system's. */
  private static final String[] FILES = {"HadoopFsRelation", "FileTable", "FileStreamSink"};
  /** Objects of these kinds are copied field by field. */
  private static final String[] RECORDS =
      ("MergeAction Assignment Instruction DeltaMergeIntoClause DeltaMergeAction"
              + " ColumnDefinition")
          .split(" ");
  private static final int DEEPEST = 6;
  private static final int MOST_PATHS = 1000;

  private final PlanCopy copy;

  ValueCopy(PlanCopy copy) {
    this.copy = copy;
  }

  static Object planOf(Object dataset) {
    return is(dataset, "Dataset") ? call(call(dataset, "queryExecution"), "analyzed") : null;
  }

  /** Adds a member to an object, unless there is nothing in the value that may be copied. */
  void member(Json out, String name, Object value, int depth) {
    int before = out.length();
    boolean present = value != null && !Boolean.FALSE.equals(value);
    if (present && !write(out.key(name), name, value, depth)) {
      out.cutTo(before);
    }
  }

  private boolean write(Json out, String name, Object value, int depth) {
    if (value == null || depth > DEEPEST) {
      return false;
    }
    if (value instanceof String && COLUMNS.contains(name)) {
      out.string(columnName((String) value));
    } else if (value instanceof String) {
      if (!NAMES.contains(name) && !PATHS.contains(name)) {
        return false;
      }
      out.string(PATHS.contains(name) ? Secrets.withoutQuery((String) value) : (String) value);
    } else if (value instanceof Boolean) {
      out.raw(value.toString());
    } else if (value instanceof Integer || value instanceof Long) {
      // Other numbers, such as a range's bounds, are literals.
      if (!IDS.contains(name) && !name.endsWith("Len")) {
        return false;
      }
      out.number(((Number) value).longValue());
    } else if (value instanceof Enum) {
      out.string(((Enum<?>) value).name());
    } else {
      return writeObject(out, name, value, Type.of(value), depth);
    }
    return true;
  }

  private boolean writeObject(Json out, String name, Object value, Type type, int depth) {
    if (type.is("LogicalPlan") || type.is("Dataset")) {
      int node = copy.node(type.is("Dataset") ? planOf(value) : value);
      out.open('{').key("plan").number(node).close('}');
    } else if (type.is("org.apache.spark.sql.catalyst.expressions.Expression")) {
      if (copy.outline) {
        return false;
      }
      if (isAny(type, RECORDS)) {
        record(out, value, type, depth);
      } else {
        copy.expressions.write(out, value);
      }
    } else if (type.is("StructType")) {
      fields(out, list(field(value, "fields")));
    } else if (value instanceof Map || type.is("scala.collection.Map")) {
      return Options.write(out, value, PARTITIONS.contains(name));
    } else if (value instanceof Object[] || type.is("scala.collection.Seq")) {
      return sequence(out, name, list(value), depth);
    } else if (type.is("scala.Tuple2")) {
      boolean located = name.equals("partitionSpecsAndLocs");
      return write(out, located ? "location" : name, call(value, located ? "_2" : "_1"), depth + 1);
    } else if (type.is("JoinType") || type.is("CreationMode") || type.is("NearestByDirection")) {
      out.string(type.name);
    } else {
      return writeName(out, value, type) || writeHolder(out, value, type, depth);
    }
    return true;
  }

  private boolean writeName(Json out, Object value, Type type) {
    if (value instanceof URI) {
      out.string(Masking.uri((URI) value));
    } else if (type.is("org.apache.hadoop.fs.Path")) {
      out.string(Secrets.withoutQuery(value.toString()));
    } else if (type.is("CatalogPlugin")) {
      out.string((String) call(value, "name"));
    } else if (type.is("TableIdentifier")) {
      Object[] qualifier = {call(value, "catalog"), call(value, "database")};
      parts(out, qualifier, call(value, "table"));
    } else if (type.is("org.apache.spark.sql.connector.catalog.Identifier")) {
      parts(out, (Object[]) call(value, "namespace"), call(value, "name"));
    } else {
      return false;
    }
    return true;
  }

  private boolean writeHolder(Json out, Object value, Type type, int depth) {
    if (type.is("CatalogTable")) {
      table(out, value);
    } else if (type.is("HoodieCatalogTable")) {
      table(out, field(value, "table"));
    } else if (type.is("FileIndex")) {
      paths(out, list(call(value, "rootPaths")));
    } else if (type.is("org.apache.spark.rdd.RDD")) {
      Rdds.write(out, value);
    } else if (type.is("CachedRDDBuilder")) {
      return write(out, "plan", field(value, "logicalPlan"), depth);
    } else if (isAny(type, RECORDS)) {
      record(out, value, type, depth);
    } else if (isAny(type, CONNECTORS)) {
      connector(out, value, type, depth);
    } else {
      return false;
    }
    return true;
  }

  private boolean sequence(Json out, String name, List<Object> elements, int depth) {
    boolean any = false;
    out.open('[');
    for (Object element : elements) {
      int before = out.length();
      if (write(out, name, Scala.open(element), depth + 1)) {
        any = true;
      } else {
        out.cutTo(before);
        out.raw("null");
      }
    }
    out.close(']');
    return any;
  }

  private void record(Json out, Object value, Type type, int depth) {
    out.open('{').put("@", type.name);
    for (String name : type.parameters()) {
      Object member = field(value, name);
      if ((name.equals("name") || name.equals("comment")) && member instanceof String) {
        out.put(name, name.equals("name") ? columnName((String) member) : Secrets.withoutCredentials((String) member));
      } else if (is(member, "DataType") && !name.equals("schema")) {
        out.put(name, copy.attributes.typeName(member));
      } else {
        member(out, name, member, depth + 1);
      }
    }
    out.close('}');
  }

  private void connector(Json out, Object value, Type type, int depth) {
    out.open('{').put("@", type.name).put("class", type.owner.getName());
    if (type.is("DataSourceRegister")) {
      out.put("format", (String) call(value, "shortName"));
    }
    out.flag("files", isAny(type, FILES));
    for (String name : PLACES) {
      member(out, name, field(value, name), depth + 1);
    }
    if (type.is("CatalogStorageFormat")) {
      member(out, "properties", field(value, "properties"), depth + 1);
    }
    if (type.is("JDBCRelation")) {
      Options.writePredicates(out, value);
    }
    TableState.write(out, value);
    out.close('}');
  }

  private void table(Json out, Object table) {
    out.open('{').put("@", "CatalogTable");
    out.put("type", (String) call(field(table, "tableType"), "name"));
    for (String name : new String[] {"identifier", "provider", "storage", "partitionColumnNames"}) {
      member(out, name, field(table, name), 1);
    }
    if (!copy.outline && copy.copiesSchemas) {
      copy.names.noteStored("", field(table, "schema"));
      member(out, "schema", field(table, "schema"), 1);
    }
    out.close('}');
  }

  private void fields(Json out, List<Object> members) {
    out.open('[');
    members.forEach(member -> column(out, member));
    out.close(']');
  }

  private void column(Json out, Object member) {
    out.open('[').string(columnName((String) field(member, "name")));
    out.string(copy.attributes.typeName(field(member, "dataType")));
    Attributes.writeRemark(out, member);
    out.close(']');
  }

  private String columnName(String name) {
    if (copy.outline) {
      copy.names.noteUnseen(name);
    }
    return copy.names.real(name);
  }

  /** Very many files are given by their folders. */
  static void paths(Json out, List<Object> paths) {
    Set<String> kept = new LinkedHashSet<>();
    for (Object path : paths) {
      String text = Secrets.withoutQuery(path.toString());
      boolean folder = paths.size() > MOST_PATHS && text.lastIndexOf('/') > 0;
      kept.add(folder ? text.substring(0, text.lastIndexOf('/')) : text);
    }
    out.open('[');
    kept.forEach(out::string);
    out.close(']');
  }

  private static void parts(Json out, Object[] qualifier, Object name) {
    out.open('[');
    for (Object part : qualifier) {
      if (part != null) {
        out.string((String) part);
      }
    }
    out.string((String) name).close(']');
  }

  private static boolean isAny(Type type, String[] ancestors) {
    for (String ancestor : ancestors) {
      if (type.is(ancestor)) {
        return true;
      }
    }
    return false;
  }
}
