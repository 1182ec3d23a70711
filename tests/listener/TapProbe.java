package sparklineage;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Scanner;

/** Answers questions about the tap's parts, one a line: words in Base64, the reply in JSON. */
public final class TapProbe {
  public static void main(String[] arguments) throws Exception {
    Scanner questions = new Scanner(System.in);
    while (questions.hasNextLine()) {
      String text = new String(java.util.Base64.getDecoder().decode(questions.nextLine()), "UTF-8");
      List<String> words = Arrays.asList(text.split("\0", -1));
      Object answer;
      try {
        answer = answer(words.get(0), words.subList(1, words.size()));
      } catch (Problem problem) {
        answer = Json.object("problem", problem.getMessage());
      }
      System.out.write(Json.line(answer));
      System.out.flush();
    }
  }

  private static Object answer(String question, List<String> words) {
    switch (question) {
      case "program":
        MainProgram program = new MainProgram(words);
        return Arrays.asList(program.script, program.mainClass);
      case "pipeline":
        System.setProperty("user.dir", words.get(0));
        return new MainProgram(words.subList(1, words.size())).pipeline;
      case "interactive":
        MainProgram python = new MainProgram(Arrays.asList("none"));
        python.readPython(words);
        return python.interactive;
      case "secret":
        return Secrets.maskedSettings(Json.object(words.get(0), words.get(1)));
      case "is_secret":
        return Secrets.isSecret(words.get(0));
      case "without_credentials":
        return Secrets.withoutCredentials(words.get(0));
      case "without_query":
        return Secrets.withoutQuery(words.get(0));
      case "masked":
        return Secrets.masked(words.get(0));
      case "sql_without_credentials":
        return Secrets.sqlWithoutCredentials(words.get(0));
      case "version":
        Taps.requireSupported(words.get(0));
        return true;
      default:
        return settings(words);
    }
  }

  /** The folder, then properties and variables as NAME=VALUE. */
  private static Object settings(List<String> words) {
    System.setProperty("user.dir", words.get(0));
    Map<String, String> given = new java.util.TreeMap<>();
    words.stream().skip(1).forEach(pair -> given.put(pair.split("=")[0], pair.split("=", 2)[1]));
    Settings settings = new Settings(given, given);
    return Json.object(
        "header",
        Json.object("directory", words.get(0), "root", settings.projectRoot(), "settings", settings.shareable()),
        "spool", settings.spool(),
        "values",
        Json.object(
            "buffer_size", settings.bytes("buffer_size"),
            "exit_wait", settings.seconds("exit_wait"),
            "fail_on_error", settings.flag("fail_on_error"),
            "literals", settings.flag("literals"),
            "queue_size", settings.count("queue_size"),
            "snapshot_size", settings.bytes("snapshot_size"),
            "spool_limit", settings.bytes("spool_limit"),
            "spool_shared", settings.flag("spool_shared")));
  }
}
