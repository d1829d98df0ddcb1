package dev.lockstep.common.wire;

import dev.lockstep.common.shape.Doubts;
import dev.lockstep.common.shape.Selection;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.Base64;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import org.jspecify.annotations.Nullable;

/**
 * What a {@link Selection} remembers, as one string: its JSON, gzipped, in Base64. It is stored
 * with every position, and a thousand tenants' tables differ in little but their names.
 */
public final class StoredDoubts {
  private StoredDoubts() {}

  /** The empty string if the selection withholds nothing. */
  public static String write(Selection selection) {
    return write(selection.doubts());
  }

  public static String write(@Nullable Doubts doubts) {
    if (doubts == null) {
      return "";
    }
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (OutputStream out = new GZIPOutputStream(bytes)) {
      Json.write(doubts, out);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return Base64.getEncoder().encodeToString(bytes.toByteArray());
  }

  /** Throws {@link IllegalArgumentException} for a string that {@link #write} has not made. */
  public static @Nullable Doubts read(@Nullable String stored) {
    if (stored == null || stored.isEmpty()) {
      return null;
    }
    try {
      return Json.read(
          new GZIPInputStream(new ByteArrayInputStream(Base64.getDecoder().decode(stored))),
          Doubts.class);
    } catch (IOException e) {
      throw new IllegalArgumentException("its 'doubts' cannot be read", e);
    }
  }
}
