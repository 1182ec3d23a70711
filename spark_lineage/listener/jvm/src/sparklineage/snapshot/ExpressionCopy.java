package sparklineage.snapshot;

import static sparklineage.snapshot.Scala.call;
import static sparklineage.snapshot.Scala.field;
import static sparklineage.snapshot.Scala.is;
import static sparklineage.snapshot.Scala.list;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import sparklineage.Json;
import sparklineage.Secrets;

/** Writes an expression in postfix order, so that no reader needs to recurse. */
final class ExpressionCopy {
  /** Their arguments after the first are field names, map keys or paths, which are not masked. */
  private static final Set<String> LOOKUPS =
      PlanCopy.setOf("GetMapValue GetArrayItem ElementAt GetJsonObject JsonTuple VariantGet");

  private static final Set<String> WITH_DETAILS =
      PlanCopy.setOf(
          "Alias Cast GetStructField GetArrayStructFields UpdateFields AggregateExpression"
              + " NamedLambdaVariable CommonExpressionDef CommonExpressionRef SortOrder"
              + " WindowSpecDefinition NamedArgumentExpression StaticInvoke Inline");
  /** Functions like any other, whose rules also need the names of a struct's fields. */
  private static final Set<String> WITH_SHAPE = PlanCopy.setOf("ArraysZip MapFromEntries");
  private static final Pattern NOT_THE_JOB =
      Pattern.compile("(java|jdk|sun|scala|py4j|org\\.apache\\.spark)\\..*");
  private static final Pattern CAST_FUNCTION =
      Pattern.compile(
          "(?i)(boolean|(tiny|small|big)?int|float|double|decimal|date|timestamp|binary|string)"
              + "\\s*\\(");

  private final PlanCopy copy;
  private final Map<String, String> functions = new LinkedHashMap<>();
  /** The literals of the expressions being written. Only their digest leaves. */
  private final StringBuilder literals = new StringBuilder();
  private MessageDigest sha;
  /** What Spark may have named the current alias after: its literals, and the names it refers to. */
  private List<String> spelt = new ArrayList<>();
  private List<String> references = new ArrayList<>();
  private boolean compares;

  ExpressionCopy(PlanCopy copy) {
    this.copy = copy;
  }

  void write(Json out, Object expression) {
    int start = literals.length();
    // A subquery's expressions are written in the middle of this one.
    List<String> outerSpelt = spelt;
    List<String> outerReferences = references;
    spelt = new ArrayList<>();
    references = new ArrayList<>();
    compares = false;
    out.open('{').key("e").open('[');
    token(out, expression, false);
    spelt = outerSpelt;
    references = outerReferences;
    out.close(']');
    if (literals.length() > start) {
      out.put("d", digest(literals.substring(start)));
      literals.setLength(start);
    }
    out.close('}');
  }

  void writeFunctions(Json out) {
    out.key("functions").open('{');
    functions.forEach(out::put);
    out.close('}');
  }

  private void token(Json out, Object expression, boolean isName) {
    Type type = Type.of(expression);
    if (type.is("AttributeReference")) {
      long id = copy.attributes.note(expression);
      references.add(copy.attributes.nameOf(id));
      out.number(id);
    } else if (type.is("Literal")) {
      literal(out, expression, isName);
    } else if (type.is("OuterReference")) {
      token(out, call(field(expression, "e"), "toAttribute"), false);
    } else if (type.is("SubqueryExpression")) {
      int plan = copy.node(call(expression, "plan"));
      out.open('{').put("@", type.name).key("plan").number(plan).close('}');
    } else {
      operation(out, expression, type, isName);
    }
  }

  private void operation(Json out, Object expression, Type type, boolean isName) {
    List<Object> children =
        type.is("WithField")
            ? Collections.singletonList(field(expression, "valExpr"))
            : list(call(expression, "children"));
    for (int i = 0; i < children.size(); i++) {
      token(out, children.get(i), isName && type.is("Cast") || takesName(expression, type, i));
    }
    compares |= type.is("EqualNullSafe");
    copy.checkSize(out);
    String function = userFunction(expression, type);
    if (function == null && !WITH_DETAILS.contains(type.name)) {
      if (!functions.containsKey(type.name)) {
        functions.put(type.name, spelling(expression, type));
      }
      if (!WITH_SHAPE.contains(type.name)) {
        out.string(type.name + "/" + children.size());
        return;
      }
    }
    out.open('{').put("@", type.name).key("n").number(children.size());
    if (function != null) {
      out.put("udf", function);
    }
    details(out, expression, type);
    out.close('}');
  }

  private boolean takesName(Object expression, Type type, int position) {
    if (type.is("CreateNamedStruct")) {
      return position % 2 == 0;
    }
    if (copy.writesToKafka && type.is("Alias")) {
      return "topic".equals(field(expression, "name"));
    }
    return position > 0 && LOOKUPS.contains(type.name);
  }

  private void details(Json out, Object expression, Type type) {
    switch (type.name) {
      case "Alias":
        alias(out, expression);
        break;
      case "Cast":
        cast(out, expression);
        break;
      case "GetStructField":
        Object[] members = (Object[]) field(call(expression, "childSchema"), "fields");
        out.put("field", fieldName(members[(Integer) field(expression, "ordinal")]));
        break;
      case "GetArrayStructFields":
        out.put("field", fieldName(field(expression, "field")));
        break;
      case "UpdateFields":
        out.key("shape").raw(copy.attributes.shapeOf(call(expression, "dataType")));
        out.key("set").open('[');
        for (Object operation : list(field(expression, "fieldOps"))) {
          if (is(operation, "WithField")) {
            out.string(fieldName(operation));
          }
        }
        out.close(']');
        break;
      case "AggregateExpression":
        out.flag("distinct", (Boolean) field(expression, "isDistinct"));
        break;
      case "NamedLambdaVariable":
        out.key("id").number(Scala.id(expression)).put("name", (String) field(expression, "name"));
        break;
      case "CommonExpressionDef":
      case "CommonExpressionRef":
        Object id = field(expression, "id");
        out.key("id").number((Long) (id instanceof Long ? id : field(id, "id")));
        break;
      case "SortOrder":
        name(out, "direction", call(field(expression, "direction"), "sql"));
        break;
      case "WindowSpecDefinition":
        out.key("partitions").number(list(field(expression, "partitionSpec")).size());
        break;
      case "NamedArgumentExpression":
        name(out, "name", field(expression, "key"));
        break;
      case "StaticInvoke":
        name(out, "name", field(expression, "functionName"));
        break;
      case "ArraysZip":
      case "MapFromEntries":
        Object structs = type.is("ArraysZip") ? expression : field(expression, "child");
        out.key("shape").raw(String.valueOf(copy.attributes.shapeOf(call(structs, "dataType"))));
        break;
      case "Inline":
        out.key("shape").raw(copy.attributes.shapeOf(call(expression, "elementSchema")));
        break;
      default:
        break;
    }
  }

  private static void name(Json out, String key, Object name) {
    out.put(key, (String) name);
  }

  private String fieldName(Object member) {
    return copy.names.real((String) field(member, "name"));
  }

  private void alias(Json out, Object alias) {
    long id = copy.attributes.note(alias);
    Object child = field(alias, "child");
    copy.names.noteAlias(alias, copy.attributes.nameOf(id), spelt, references, compares);
    String place = placeOf(child);
    out.key("id").number(id).put("at", place == null ? placeOf(alias) : place);
  }

  private void cast(Json out, Object cast) {
    Object dataType = call(cast, "dataType");
    name(out, "type", copy.attributes.typeName(dataType));
    out.flag("written", isWrittenByUser(cast));
    String shape = copy.attributes.shapeOf(dataType);
    if (shape != null) {
      String before = copy.attributes.shapeOf(call(field(cast, "child"), "dataType"));
      out.key("shape").raw(shape).key("from").raw(String.valueOf(before));
    }
  }

  private void literal(Json out, Object literal, boolean isName) {
    Object value = field(literal, "value");
    String text = value instanceof byte[] ? Arrays.toString((byte[]) value) : String.valueOf(value);
    literals.append(text.length()).append(':').append(text);
    boolean tellsNothing = value == null || value instanceof Boolean;
    boolean wanted = copy.literals && !is(field(literal, "dataType"), "ObjectType");
    if (!isName && !tellsNothing && !wanted) {
      Object dataType = field(literal, "dataType");
      if (!is(dataType, "NumericType") || !Secrets.pattern("short_number").matcher(text).matches()) {
        spelt.add(text);
        spelt.add(is(dataType, "StringType") || is(dataType, "IntegralType") ? text : spelling(literal));
      }
      out.string("?");
      return;
    }
    String name = Secrets.withoutCredentials(isName ? copy.names.real(text) : text);
    String sql = value == null ? "NULL" : name.equals(text) ? (String) call(literal, "sql") : "'" + name + "'";
    out.open('{').put("@", "Literal").put("sql", sql).put("name", isName ? name : null).close('}');
  }

  /** As in a name: DATE '2031-09-01', where the value is a number of days. */
  private static String spelling(Object literal) {
    try {
      return (String) call(literal, "sql");
    } catch (RuntimeException hasNoSql) {
      return "";
    }
  }

  private String digest(String text) {
    try {
      sha = sha == null ? MessageDigest.getInstance("SHA-256") : sha;
    } catch (NoSuchAlgorithmException impossible) {
      throw new IllegalStateException(impossible);
    }
    byte[] hash = sha.digest(text.getBytes(StandardCharsets.UTF_8));
    return Long.toHexString(ByteBuffer.wrap(hash).getLong());
  }

  private static boolean isWrittenByUser(Object cast) {
    Object tags = field(cast, Type.of(cast).fields().containsKey("_tags") ? "_tags" : "tags");
    for (Object tag : list(tags)) {
      if ("user_specified_cast".equals(field(call(tag, "_1"), "name"))) {
        return true;
      }
    }
    // Only its place in the text tells int(x) from a cast that Spark added.
    Object origin = call(cast, "origin");
    String sql = (String) call(origin, "sqlText");
    Integer start = (Integer) call(origin, "startIndex");
    return sql != null && start != null && start >= 0 && start < sql.length()
        && CAST_FUNCTION.matcher(sql).region(start, sql.length()).lookingAt();
  }

  /** The name of a function whose code Spark cannot see into, or null for any other. */
  private static String userFunction(Object expression, Type type) {
    boolean user = type.is("UserDefinedExpression") || type.is("PythonFuncExpression");
    return user || type.name.startsWith("Hive") ? Scala.text(call(expression, "name")) : null;
  }

  private static String spelling(Object expression, Type type) {
    if (type.is("BinaryOperator")) {
      return " " + call(expression, "sqlOperator") + " ";
    }
    // Spark wraps some functions, such as nvl, around the expression that does their work.
    return (type.is("InheritAnalysisRules") ? "=" : "") + call(expression, "prettyName");
  }

  /** The file and line of the job's code that built an expression, which Spark 4 records. */
  private static String placeOf(Object expression) {
    Object origin = call(expression, "origin");
    Object python = call(origin, "pysparkErrorContext");
    if (python != null) {
      return ((String) call(python, "_2")).split("\n")[0];
    }
    for (Object frame : list(call(origin, "stackTrace"))) {
      StackTraceElement at = (StackTraceElement) frame;
      if (at.getFileName() != null && !NOT_THE_JOB.matcher(at.getClassName()).matches()) {
        return at.getFileName() + ":" + at.getLineNumber();
      }
    }
    return null;
  }
}
