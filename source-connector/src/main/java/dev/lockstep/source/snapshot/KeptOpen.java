package dev.lockstep.source.snapshot;

import dev.lockstep.common.table.Layout;
import dev.lockstep.common.wire.CopiedRows;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;

/**
 * An outlet whose range never falls silent. A sink rolls back a range of which nothing comes for
 * ten seconds, but a pack may take longer to fill, and spooled rows wait for the read to end.
 */
final class KeptOpen implements RowSpool.Outlet {
  private static final long MAX_SILENCE_NANOS = TimeUnit.SECONDS.toNanos(1);

  private final RowSpool.Outlet outlet;
  private final Layout layout;
  private final LongSupplier nanoTime;
  private boolean begun;
  private long silentSince;

  KeptOpen(RowSpool.Outlet outlet, Layout layout, LongSupplier nanoTime) {
    this.outlet = outlet;
    this.layout = layout;
    this.nanoTime = nanoTime;
  }

  @Override
  public boolean offer(CopiedRows rows) throws InterruptedException {
    boolean taken = outlet.offer(rows);
    if (taken) {
      begun = true;
      silentSince = nanoTime.getAsLong();
    }
    return taken;
  }

  /** Offers a pack without rows, if the range has begun and has been silent for a second. */
  void breakSilence() throws InterruptedException {
    if (begun && nanoTime.getAsLong() - silentSince > MAX_SILENCE_NANOS) {
      // An outlet without room has records on their way, so a refusal needs no second try.
      outlet.offer(CopiedRows.none(layout));
      silentSince = nanoTime.getAsLong();
    }
  }
}
