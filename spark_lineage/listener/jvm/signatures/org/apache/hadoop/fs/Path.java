package org.apache.hadoop.fs;

/** Compile-only signature; never packed into the jar. */
public class Path {
  public Path(String path) {}

  public Path(Path parent, String child) {}

  public native java.net.URI toUri();

  public native Path makeQualified(java.net.URI defaultUri, Path workingDirectory);

  public native String getName();

  public native Path getParent();
}
