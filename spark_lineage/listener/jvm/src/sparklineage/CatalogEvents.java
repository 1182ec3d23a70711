package sparklineage;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The latest things that Spark's own catalog said it created or dropped. Used on the bus's thread. */
final class CatalogEvents {
  private static final String PACKAGE = "org.apache.spark.sql.catalyst.catalog.";
  private static final Pattern KEPT = Pattern.compile("(CreateTable|DropTable|DropDatabase)Event");

  private final Object[] latest = new Object[256];
  private long count;

  void offer(Object event, String type) throws ReflectiveOperationException {
    Matcher kind = type.startsWith(PACKAGE) ? KEPT.matcher(type.substring(PACKAGE.length())) : null;
    if (kind != null && kind.matches()) {
      String table = kind.group(1).endsWith("Table") ? Reflect.text(event, "name") : null;
      latest[(int) (count++ % latest.length)] = Arrays.asList(kind.group(1), Reflect.text(event, "database"), table);
    }
  }

  long count() {
    return count;
  }

  /** Each as its kind, database and table, whichever thread caused it. Null if some are forgotten. */
  List<Object> since(long earlierCount) {
    if (earlierCount < 0 || count - earlierCount > latest.length) {
      return null;
    }
    List<Object> events = new ArrayList<>();
    for (long next = earlierCount; next < count; next++) {
      events.add(latest[(int) (next % latest.length)]);
    }
    return events;
  }
}
