package org.apache.spark.scheduler;

/** Compile-only signature; never packed into the jar. */
public class SparkListenerJobStart {
  public native int jobId();

  public native java.util.Properties properties();
}
