package org.apache.spark.scheduler;

/** Compile-only signature; never packed into the jar. */
public abstract class SparkListener {
  public void onOtherEvent(SparkListenerEvent event) {}

  public void onJobStart(SparkListenerJobStart job) {}

  public void onJobEnd(SparkListenerJobEnd job) {}

  public void onApplicationEnd(SparkListenerApplicationEnd end) {}
}
