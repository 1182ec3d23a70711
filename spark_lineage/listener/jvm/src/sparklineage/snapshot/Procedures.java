package sparklineage.snapshot;

import static sparklineage.snapshot.Scala.call;
import static sparklineage.snapshot.Scala.field;
import static sparklineage.snapshot.Scala.is;
import static sparklineage.snapshot.Scala.list;

import java.util.List;
import java.util.Map;
import java.util.Set;
import sparklineage.Json;
import sparklineage.Secrets;

/** Copies those arguments of a procedure's call that name a table or a path. The rest are literals. */
final class Procedures {
  private static final Set<String> NAMES = PlanCopy.setOf("table identifier source_table path");

  private Procedures() {}

  static void writeArguments(Json out, Object procedure, Object arguments) {
    out.put("catalog", (String) call(field(procedure, "tableCatalog"), "name"));
    out.key("arguments").open('{');
    List<Object> parameters = list(call(procedure, "parameters"));
    for (int position = 0; position < parameters.size(); position++) {
      String name = (String) call(parameters.get(position), "name");
      Object value = NAMES.contains(name) ? argument(arguments, name, position) : null;
      if (is(value, "UTF8String") || value instanceof String) {
        out.put(name, Secrets.withoutQuery(value.toString()));
      }
    }
    out.close('}');
  }

  private static Object argument(Object arguments, String name, int position) {
    if (!is(arguments, "ProcedureArgs")) {
      List<Object> given = list(arguments);
      return position < given.size() && is(given.get(position), "Literal") ? field(given.get(position), "value") : null;
    }
    // Hudi keeps the values in a row, and a map from each name or position to its place there.
    boolean named = Boolean.TRUE.equals(field(arguments, "isNamedArgs"));
    Object place = ((Map<?, ?>) field(arguments, "map")).get(named ? name : String.valueOf(position));
    List<Object> values = list(TableState.at(arguments, "internalRow.values"));
    return place instanceof Integer && (Integer) place < values.size() ? values.get((Integer) place) : null;
  }
}
