package sparklineage;

import java.lang.ref.WeakReference;
import java.lang.reflect.Field;
import java.util.Map;

/** Spark builds a listener for the context and for each session; this keeps it to one tap for each context. */
final class Taps {
  /** The only exception that ever reaches the job, and only with {@code fail_on_error}. */
  static final class CheckFailed extends IllegalStateException {
    private static final long serialVersionUID = 1;

    CheckFailed(String reason) {
      super("spark-lineage: fail_on_error is set, and " + reason);
    }
  }

  private static WeakReference<Object> seen = new WeakReference<>(null);
  private static Tap tap;
  private static EarlierFetches fetches = new EarlierFetches();
  private static String whyOff;
  // Once a session of this JVM has run, it may have written, and failing would repeat its writes.
  private static boolean mayHaveWritten;

  private Taps() {}

  /** Returns why the listener is off, or null if it is on. */
  static synchronized String start(Map<String, String> overrides, Map<String, String> environment) {
    boolean failOnError = false;
    try {
      Object context = context();
      if (context == null) {
        return "no SparkContext is running";
      }
      if (context == seen.get() && (whyOff == null || overrides.isEmpty())) {
        return whyOff;
      }
      seen = new WeakReference<>(context);
      if (tap != null) {
        // Does nothing, unless a full bus dropped the end of the previous context.
        tap.onApplicationEnd(null);
      }
      tap = null;
      Log.forgetWarnings();
      Map<String, String> properties = Reflect.properties(context);
      properties.putAll(overrides);
      Settings settings = new Settings(properties, environment);
      failOnError = !mayHaveWritten && settings.flag("fail_on_error");
      requireSupported(Reflect.text(context, "version"));
      tap = Tap.start(context, settings, fetches, failOnError);
      whyOff = null;
    } catch (Throwable error) {
      whyOff = Log.describe(error);
      if (failOnError) {
        seen.clear();
        // PySpark shows only the exception that Spark wraps around this one.
        Log.error("fail_on_error is set, and " + whyOff);
        throw new CheckFailed(whyOff);
      }
      Log.warn("switched off, so this application has no lineage: " + whyOff);
    }
    mayHaveWritten = true;
    return whyOff;
  }

  static synchronized void stop() {
    Object context = seen.get();
    if (tap == null || context == null) {
      return;
    }
    try {
      Object bus = Reflect.call(context, "listenerBus");
      Reflect.call(bus, "waitUntilEmpty");
      Reflect.call(bus, "removeListener", tap);
    } catch (Throwable error) {
      Log.warn("events may have been lost while the listener was replaced: " + Log.describe(error));
    }
    tap.onApplicationEnd(null);
    tap = null;
    fetches = new EarlierFetches();
    seen.clear();
  }

  /** A context builds its extra listeners just before it becomes the active one. */
  private static Object context() throws ReflectiveOperationException {
    Object active = Reflect.activeContext();
    if (active != null) {
      return active;
    }
    Class<?> contexts = Class.forName("org.apache.spark.SparkContext$");
    Field starting = contexts.getDeclaredField("contextBeingConstructed");
    starting.setAccessible(true);
    Object option = starting.get(contexts.getField("MODULE$").get(null));
    return (Boolean) Reflect.call(option, "isEmpty") ? null : Reflect.call(option, "get");
  }

  static synchronized Tap current() {
    return tap;
  }

  static void requireSupported(String version) {
    String[] parts = version.split("\\D+");
    int major = Integer.parseInt(parts[0]);
    if (major != 4 && !(major == 3 && Integer.parseInt(parts[1]) >= 5)) {
      throw new Problem("Spark " + version + " is not supported, only 3.5 and 4.x");
    }
  }
}
