package sparklineage;

import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.jar.JarFile;
import java.util.regex.Pattern;

/**
 * The script or main class that this driver runs. Spark keeps neither, so they are read from the
 * command line, of which nothing else is kept: arguments hold secrets.
 */
final class MainProgram {
  private static final String SUBMIT = "org.apache.spark.deploy.SparkSubmit";
  private static final String YARN = "org.apache.spark.deploy.yarn.ApplicationMaster";
  private static final String STANDALONE = "org.apache.spark.deploy.worker.DriverWrapper";
  private static final String PIPELINES = "org.apache.spark.deploy.SparkPipelines";
  private static final String PIPELINES_SCRIPT = "/pyspark/pipelines/cli.py";
  private static final Pattern PROMPT =
      Pattern.compile("(.*/)?(\\w*ipykernel(_launcher)?(\\.py)?|IPython|ipython3?|ptpython|bpython)");
  private static final List<String> SWITCHES =
      Arrays.asList("--verbose", "-v", "--supervise", "--load-spark-defaults");
  // Shells, servers and platforms run many users' work: their class does not name a job.
  private static final String HOSTS =
      "(org\\.apache\\.(spark\\.(deploy|repl|sql|api)|livy|kyuubi|zeppelin|toree)"
          + "|com\\.databricks|com\\.amazonaws)\\..*";

  String script;
  String mainClass;
  /** The name of a declarative pipeline. Its script is then its specification. */
  String pipeline;
  /** Someone types the code, and may edit it and run it again. */
  boolean interactive;

  static MainProgram ofThisProcess() {
    List<String> words = Arrays.asList(System.getProperty("sun.java.command", "").split(" "));
    // That property joins arguments with spaces; Linux still has them apart.
    List<String> exact = commandLine("self");
    int start = exact.indexOf(words.get(0));
    return new MainProgram(start < 0 ? words : exact.subList(start, exact.size()));
  }

  MainProgram(List<String> command) {
    String launcher = command.get(0);
    if (launcher.equals(SUBMIT) || launcher.equals(YARN)) {
      readOptions(command);
    } else if (launcher.equals(STANDALONE) && command.size() > 3) {
      mainClass = command.get(3);
    } else if (launcher.equals(PIPELINES)) {
      readPipeline(command);
    }
    if (mainClass != null && mainClass.matches(HOSTS)) {
      mainClass = null;
    }
  }

  private void readOptions(List<String> command) {
    for (int i = 1; i < command.size(); i++) {
      String word = command.get(i);
      if (!word.startsWith("-")) {
        if (readResource(word, command.subList(i + 1, command.size()))) {
          return;
        }
      } else if (!SWITCHES.contains(word)) {
        String[] option = word.split("=", 2);
        String value = option.length > 1 ? option[1] : ++i < command.size() ? command.get(i) : "";
        if (option[0].equals("--class")) {
          mainClass = value;
        } else if (option[0].equals("--primary-py-file") || option[0].equals("--primary-r-file")) {
          script = Secrets.withoutQuery(value);
        }
      }
    }
  }

  /** Returns whether the word is the application, after which the job's own arguments follow. */
  private boolean readResource(String word, List<String> arguments) {
    if (word.matches("(?s).*\\.(py|R|r)")) {
      readScript(word.contains(":") ? Secrets.withoutQuery(word) : absolute(word), arguments);
    } else if (word.endsWith(".jar")) {
      mainClass = mainClass != null ? mainClass : manifestClass(word);
    } else if (word.equals("pyspark-shell")) {
      readPython(parentCommand());
    } else {
      return word.equals("spark-internal") || word.endsWith("-shell");
    }
    return true;
  }

  private static String manifestClass(String jar) {
    try (JarFile file = new JarFile(jar.replaceFirst("^(file|local):", ""))) {
      return file.getManifest().getMainAttributes().getValue("Main-Class");
    } catch (IOException | RuntimeException notLocal) {
      return null;
    }
  }

  /** With "python job.py", and in a notebook, it is Python that starts the JVM. */
  void readPython(List<String> command) {
    for (int i = 1; i < command.size(); i++) {
      String word = command.get(i);
      List<String> rest = command.subList(i + 1, command.size());
      if (word.equals("-m") || word.equals("-c") || !word.startsWith("-")) {
        String program = word.equals("-m") && !rest.isEmpty() ? rest.get(0) : word;
        interactive = PROMPT.matcher(program).matches() && rest.stream().noneMatch(w -> w.endsWith(".py"));
        if (program.equals("pyspark.pipelines.cli")) {
          readPipeline(rest);
        } else if (word.endsWith(".py")) {
          readScript(absolute(word), rest);
        }
        return;
      }
    }
  }

  private void readScript(String path, List<String> arguments) {
    script = path;
    if (path.endsWith(PIPELINES_SCRIPT)) {
      readPipeline(arguments);
    }
  }

  /** Every pipeline is run by one script of Spark's, so only its specification tells it apart. */
  private void readPipeline(List<String> arguments) {
    File specification = PipelineFile.find(arguments);
    script = specification == null ? null : absolute(specification.getPath());
    pipeline = script == null ? null : PipelineFile.name(read(script), new File(script));
  }

  private static List<String> parentCommand() {
    String status = read("/proc/self/status");
    return commandLine(status.replaceFirst("(?s).*\nPPid:\\s*(\\d+).*", "$1"));
  }

  private static String absolute(String path) {
    return new File(path).getAbsoluteFile().toURI().normalize().getPath();
  }

  private static List<String> commandLine(String process) {
    String line = process.isEmpty() ? "" : read("/proc/" + process + "/cmdline");
    return line.isEmpty() ? Collections.<String>emptyList() : Arrays.asList(line.split("\0"));
  }

  private static String read(String file) {
    try {
      return new String(Files.readAllBytes(Paths.get(file)), StandardCharsets.UTF_8);
    } catch (IOException | RuntimeException notLinux) {
      return "";
    }
  }
}
