import com.google.gson.Gson;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import org.apache.hadoop.hive.common.LogUtils;
import org.apache.hadoop.hive.conf.HiveConf;
import org.apache.hadoop.hive.ql.DriverFactory;
import org.apache.hadoop.hive.ql.IDriver;
import org.apache.hadoop.hive.ql.QueryState;
import org.apache.hadoop.hive.ql.hooks.HookContext;
import org.apache.hadoop.hive.ql.hooks.LineageLogger;
import org.apache.hadoop.hive.ql.session.SessionState;
import org.apache.hive.service.server.HiveServer2;
import org.apache.logging.log4j.Level;
import org.apache.logging.log4j.core.config.Configurator;

/**
 * Runs a HiveServer2, as hive-site.xml describes it, until standard input is closed. Each line of
 * that is a request in JSON, and gets a line in answer: null, or why Hive refused the statement.
 */
public class MiniHive {
  /** With `runs`, the statement is run. Otherwise it is compiled, and its lineage is logged. */
  static class Request {
    String sql;
    boolean runs;
    Map<String, String> settings;
  }

  public static void main(String[] arguments) {
    PrintStream answers = System.out;
    System.setOut(System.err);
    try {
      serve(answers);
    } catch (Throwable error) {
      error.printStackTrace();
    }
    Runtime.getRuntime().halt(0);
  }

  private static void serve(PrintStream answers) throws Exception {
    LogUtils.initHiveLog4j();
    Configurator.setLevel(LineageLogger.class.getName(), Level.INFO);
    HiveConf conf = new HiveConf();
    HiveServer2 server = new HiveServer2();
    server.init(new HiveConf(conf));
    server.start();
    SessionState.start(conf);

    Gson json = new Gson();
    BufferedReader requests =
        new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line; (line = requests.readLine()) != null; ) {
      String refusal = null;
      try {
        answer(json.fromJson(line, Request.class), new HiveConf(conf));
      } catch (Exception | AssertionError | StackOverflowError error) {
        refusal = error.toString();
      }
      answers.println(json.toJson(refusal));
    }
  }

  private static void answer(Request request, HiveConf conf) throws Exception {
    request.settings.forEach(conf::set);
    QueryState state =
        new QueryState.Builder().withHiveConf(conf).withGenerateNewQueryId(true).build();
    Configurator.setRootLevel(request.runs ? Level.INFO : Level.OFF);
    try (IDriver driver = DriverFactory.newDriver(state, null)) {
      if (request.runs) {
        driver.run(request.sql);
        return;
      }
      driver.compileAndRespond(request.sql);
      HookContext context =
          new HookContext(
              driver.getPlan(), driver.getQueryState(), null, null, null,
              null, null, null, null, true, null, null);
      context.setHookType(HookContext.HookType.POST_EXEC_HOOK);
      new LineageLogger().run(context);
    } finally {
      Configurator.setRootLevel(Level.INFO);
    }
  }
}
