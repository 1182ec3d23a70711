import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.Collections;
import org.apache.atlas.model.instance.AtlasEntity;
import org.apache.atlas.utils.AtlasPathExtractorUtil;
import org.apache.atlas.utils.PathExtractorContext;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hive.conf.HiveConf;
import org.apache.hadoop.hive.ql.DriverFactory;
import org.apache.hadoop.hive.ql.IDriver;
import org.apache.hadoop.hive.ql.processors.CommandProcessorResponse;
import org.apache.hadoop.hive.ql.session.SessionState;
import org.apache.iceberg.Schema;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.hive.HiveCatalog;
import org.apache.iceberg.types.Types;

/**
 * Hive 3 with Atlas's hooks, as hive-site.xml names them. Each line of standard input is a statement,
 * or "iceberg DB.TABLE" to create a table through Iceberg's own catalog, as Spark would. It gets a
 * line in answer: "ok", or what went wrong. "path URI" gets the hooks' type and name for a path.
 */
public class HookedHive {
  private static final String ICEBERG = "iceberg ";
  private static final String PATH = "path ";

  public static void main(String[] arguments) {
    PrintStream answers = System.out;
    System.setOut(System.err);
    try {
      HiveConf conf = new HiveConf();
      SessionState.start(conf);
      BufferedReader requests =
          new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
      for (String line; (line = requests.readLine()) != null; ) {
        answers.println(answer(line, conf).replace('\n', ' '));
      }
    } catch (Throwable error) {
      error.printStackTrace();
    }
    Runtime.getRuntime().halt(0);
  }

  private static String answer(String request, HiveConf conf) {
    if (request.startsWith(PATH)) {
      Path path = new Path(request.substring(PATH.length()));
      PathExtractorContext context = new PathExtractorContext("primary", "v2");
      AtlasEntity entity = AtlasPathExtractorUtil.getPathEntity(path, context).getEntity();
      return entity.getTypeName() + " " + entity.getAttribute("qualifiedName");
    }
    if (request.startsWith(ICEBERG)) {
      HiveCatalog catalog = new HiveCatalog();
      catalog.setConf(conf);
      catalog.initialize("ice", Collections.emptyMap());
      Schema schema = new Schema(Types.NestedField.optional(1, "amount", Types.LongType.get()));
      catalog.createTable(TableIdentifier.parse(request.substring(ICEBERG.length())), schema);
      return "ok";
    }
    IDriver driver = DriverFactory.newDriver(conf);
    CommandProcessorResponse response = driver.run(request);
    driver.close();
    return response.getResponseCode() == 0 ? "ok" : response.toString();
  }
}
