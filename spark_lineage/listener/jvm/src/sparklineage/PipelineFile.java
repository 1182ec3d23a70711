package sparklineage;

import java.io.File;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The YAML file that specifies one of Spark's declarative pipelines. */
final class PipelineFile {
  private static final String OPTION = "--spec";
  private static final String[] USUAL = {"spark-pipeline.yaml", "spark-pipeline.yml"};
  private static final Pattern NAME =
      Pattern.compile("(?m)^name[ \\t]*:[ \\t]+([\"']?)(\\w[^\"'\\r\\n]*?)\\1[ \\t]*(?:[ \\t]#.*)?$");

  private PipelineFile() {}

  /** The one that the arguments name, or else the nearest from the working folder upwards. */
  static File find(List<String> arguments) {
    for (int i = 0; i < arguments.size(); i++) {
      if (arguments.get(i).startsWith(OPTION + "=")) {
        return new File(arguments.get(i).substring(OPTION.length() + 1));
      } else if (arguments.get(i).equals(OPTION) && i + 1 < arguments.size()) {
        return new File(arguments.get(i + 1));
      }
    }
    for (File folder = new File(System.getProperty("user.dir")); folder != null; folder = folder.getParentFile()) {
      for (String name : USUAL) {
        if (new File(folder, name).isFile()) {
          return new File(folder, name);
        }
      }
    }
    return null;
  }

  /** The name on its plain {@code name:} line. Without such a line, its folder's. */
  static String name(String text, File file) {
    Matcher line = NAME.matcher(text);
    return line.find() ? line.group(2) : file.getParentFile().getName();
  }
}
