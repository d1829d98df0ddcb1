package dev.lockstep.source.offset;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reads the offset that Connect has stored for this connector. */
public interface StoredOffset {
  @Nullable Map<String, ?> read();
}
