import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.connector.catalog.Column;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.connector.catalog.NamespaceChange;
import org.apache.spark.sql.connector.catalog.SupportsAtomicPartitionManagement;
import org.apache.spark.sql.connector.catalog.SupportsNamespaces;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.connector.catalog.TableCatalog;
import org.apache.spark.sql.connector.catalog.TableChange;
import org.apache.spark.sql.connector.catalog.index.SupportsIndex;
import org.apache.spark.sql.connector.expressions.Expressions;
import org.apache.spark.sql.connector.expressions.Transform;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;

/** A V2 catalog with one partitioned table, db.t. It agrees to every change, and makes none. */
public final class Obliging implements TableCatalog, SupportsNamespaces {
  private String name;

  private static Table table() {
    Map<String, Object> answers = new HashMap<>();
    StructType schema = StructType.fromDDL("a int, b int, p int");
    answers.put("name", "t");
    answers.put("schema", schema);
    answers.put("columns", Arrays.stream(schema.fields()).map(f -> Column.create(f.name(), f.dataType())).toArray(Column[]::new));
    answers.put("partitionSchema", StructType.fromDDL("p int"));
    answers.put("partitioning", new Transform[] {Expressions.identity("p")});
    answers.put("capabilities", Collections.emptySet());
    answers.put("properties", Collections.emptyMap());
    answers.put("hashCode", 1);
    InvocationHandler handler =
        (table, method, arguments) -> {
          Class<?> type = method.getReturnType();
          if (method.getName().equals("partitionExists")) {
            return ((InternalRow) arguments[0]).getInt(0) == 1;
          } else if (type.isArray() && !answers.containsKey(method.getName())) {
            return java.lang.reflect.Array.newInstance(type.getComponentType(), 0);
          }
          return type == boolean.class ? Boolean.TRUE : answers.get(method.getName());
        };
    Class<?>[] kinds = {SupportsAtomicPartitionManagement.class, SupportsIndex.class};
    return (Table) Proxy.newProxyInstance(Obliging.class.getClassLoader(), kinds, handler);
  }

  public void initialize(String name, CaseInsensitiveStringMap options) {
    this.name = name;
  }

  public String name() {
    return name;
  }

  public Identifier[] listTables(String[] namespace) {
    return new Identifier[0];
  }

  public boolean tableExists(Identifier table) {
    return table.name().equals("t");
  }

  public Table loadTable(Identifier table) {
    return table();
  }

  public Table createTable(Identifier table, StructType schema, Transform[] partitions, Map<String, String> properties) {
    return table();
  }

  public Table alterTable(Identifier table, TableChange... changes) {
    return table();
  }

  public boolean dropTable(Identifier table) {
    return true;
  }

  public void renameTable(Identifier from, Identifier to) {}

  public String[][] listNamespaces() {
    return new String[][] {{"db"}};
  }

  public String[][] listNamespaces(String[] namespace) {
    return new String[0][];
  }

  public Map<String, String> loadNamespaceMetadata(String[] namespace) {
    return Collections.emptyMap();
  }

  public void createNamespace(String[] namespace, Map<String, String> properties) {}

  public void alterNamespace(String[] namespace, NamespaceChange... changes) {}

  public boolean dropNamespace(String[] namespace, boolean cascade) {
    return true;
  }
}
