package sparklineage;

import java.nio.charset.StandardCharsets;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;

/** What the driver has fetched outlives its context, so the next context's spool begins with it. */
final class EarlierFetches {
  private static final int MOST_BYTES = 2 << 20;

  private final Deque<byte[]> lines = new ArrayDeque<>();
  private int bytes;
  private boolean forgot;
  private boolean haveLiterals;

  synchronized void keep(byte[] line, boolean literals) {
    lines.add(line);
    bytes += line.length;
    haveLiterals |= literals;
    while (bytes > MOST_BYTES) {
      forget();
    }
  }

  /** A line without an event stands for those that were forgotten. */
  synchronized List<byte[]> replay(boolean literals) {
    while (haveLiterals && !literals && !lines.isEmpty()) {
      forget();
    }
    haveLiterals &= literals;
    List<byte[]> replayed = new ArrayList<>();
    for (byte[] line : lines) {
      Json event = new Json().raw(new String(line, StandardCharsets.UTF_8).trim());
      replayed.add(Json.line(Json.object("event", "earlier_fetch", "of", event)));
    }
    if (forgot) {
      replayed.add(Json.line(Json.object("event", "earlier_fetch")));
    }
    return replayed;
  }

  private void forget() {
    bytes -= lines.removeFirst().length;
    forgot = true;
  }
}
