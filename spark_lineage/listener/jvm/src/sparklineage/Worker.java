package sparklineage;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;

/**
 * Runs the Python worker, which may be missing, crash or hang without the job noticing.
 *
 * <p>It gets the application's facts on standard input, and finishes when that is closed, as also
 * happens when the driver is killed. It prints "ready", then only warnings.
 */
final class Worker {
  private static final int RESTARTS = 3;
  private static final int CHECK_SECONDS = 120;
  private static final int WAITING = 3;
  private static final int WRONG_SETTINGS = 2;
  // Replacing the first entry also keeps the job's own modules from shadowing ours.
  private static final String LAUNCH =
      "import sys; sys.path[0] = sys.argv.pop(1); from spark_lineage.listener.worker import main; main()";

  private final Application application;
  private final Settings settings;
  private Thread thread;
  private Process process;
  private boolean told;
  private boolean finishing;
  private boolean killed;
  private volatile boolean delivered;
  private volatile String lastLine = "";

  Worker(Application application, Settings settings) {
    this.application = application;
    this.settings = settings;
  }

  /** Throws a {@link Problem} unless the worker runs and finds every destination in order. */
  void check() throws InterruptedException {
    AtomicReference<String> failure = new AtomicReference<>("the destinations did not answer");
    Threads.Task attempt =
        () -> {
          try {
            failure.set(run("check") == 0 ? null : lastLine);
          } catch (Problem problem) {
            failure.set(problem.getMessage());
          }
        };
    if (!Threads.join(Threads.start("check", attempt), Threads.deadlineIn(CHECK_SECONDS))) {
      kill();
    }
    if (failure.get() != null) {
      throw new Problem(failure.get());
    }
  }

  void start() {
    thread = Threads.start("worker", this::supervise);
  }

  /** Returns whether all was delivered by the deadline. What was not stays in the spool. */
  boolean finish(long deadline) throws InterruptedException {
    synchronized (this) {
      finishing = true;
      closeInputIfFinishing();
    }
    if (!Threads.join(thread, deadline)) {
      kill();
    }
    return delivered;
  }

  private void supervise() throws InterruptedException {
    try {
      for (int attempt = 0; attempt <= RESTARTS; attempt++) {
        int status = run("run");
        delivered = status == 0;
        if (delivered || status == WAITING || status == WRONG_SETTINGS || wasKilled()) {
          return;
        }
        Log.warn("the worker ended with status " + status + "; its snapshots stay in the spool");
      }
    } catch (Problem problem) {
      Log.warn(problem.getMessage() + "; snapshots stay in the spool for spark-lineage flush");
    }
  }

  /** Runs the worker on the first interpreter that can, and returns its exit status. */
  private int run(String mode) throws InterruptedException {
    String root = Interpreters.packageRoot();
    List<String> pythons = Interpreters.candidates(root, settings);
    String firstFailure = null;
    for (String python : pythons) {
      try {
        Process started = launch(python, "-c", LAUNCH, root, mode, settings.spool());
        boolean ready = relay(started);
        int status = started.waitFor();
        if (ready || status > 128) {
          return status;
        }
      } catch (IOException error) {
        if (wasKilled()) {
          return WAITING;
        }
        lastLine = Log.describe(error);
      }
      firstFailure = firstFailure == null ? lastLine : firstFailure;
    }
    throw new Problem(
        "no Python could run the worker (tried " + String.join(", ", pythons) + ": " + firstFailure
            + "); set spark.lineage.python to a Python 3.10 or later");
  }

  private Process launch(String... command) throws IOException {
    ProcessBuilder builder = new ProcessBuilder(command).redirectErrorStream(true);
    builder.environment().putAll(settings.environment);
    builder.environment().put("PYTHONIOENCODING", "utf-8");
    Process started = builder.start();
    synchronized (this) {
      process = started;
      told = false;
      if (killed) {
        started.destroyForcibly();
      }
    }
    try {
      started.getOutputStream().write(application.factsSoFar());
      started.getOutputStream().flush();
    } catch (IOException endedEarly) {
      lastLine = "it ended at once";
    }
    synchronized (this) {
      told = true;
      closeInputIfFinishing();
    }
    return started;
  }

  /** Passes the worker's warnings to the driver's log, and returns whether it got started. */
  private boolean relay(Process started) throws IOException {
    boolean ready = false;
    try (BufferedReader output =
        new BufferedReader(new InputStreamReader(started.getInputStream(), StandardCharsets.UTF_8))) {
      for (String line = output.readLine(); line != null; line = output.readLine()) {
        lastLine = line;
        if (ready) {
          Log.warn(line);
        }
        ready |= line.equals("ready");
      }
    }
    return ready;
  }

  private void closeInputIfFinishing() {
    try {
      if (finishing && told) {
        process.getOutputStream().close();
      }
    } catch (IOException endedAlready) {
      told = false;
    }
  }

  private synchronized void kill() {
    killed = true;
    if (process != null) {
      process.destroyForcibly();
    }
  }

  private synchronized boolean wasKilled() {
    return killed;
  }
}
