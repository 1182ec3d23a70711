package org.apache.spark.scheduler;

/** Compile-only signature; never packed into the jar. */
public class SparkListenerJobEnd {
  public native int jobId();
}
