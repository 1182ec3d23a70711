import java.util.Collections;
import java.util.Set;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.connector.catalog.TableCatalogCapability;
import org.apache.spark.sql.connector.catalog.TableChange;
import org.apache.spark.sql.connector.catalog.TableInfo;
import org.apache.spark.sql.execution.datasources.v2.jdbc.JDBCTableCatalog;

/** A catalog whose tables can be read, and that agrees to Spark 4's constraints and LIKE. */
public final class Constrained extends JDBCTableCatalog {
  @Override
  public Set<TableCatalogCapability> capabilities() {
    return Collections.singleton(TableCatalogCapability.SUPPORT_TABLE_CONSTRAINT);
  }

  @Override
  public Table alterTable(Identifier table, TableChange... changes) {
    return loadTable(table);
  }

  @Override
  public Table createTableLike(Identifier table, TableInfo info, Table source) {
    return source;
  }
}
