package dev.lockstep.common.ddl;

import java.nio.charset.StandardCharsets;

/** A statement's text for a person to read. It may hold row values, so it is never logged. */
public final class DisplayText {
  private DisplayText() {}

  public static String of(LoggedStatement resolved) {
    byte[] text = resolved.text();
    // UTF-8 is tried first: text in another charset is hardly ever valid UTF-8, and the server
    // labels the UTF-8 that it prints itself with the client's charset.
    return ClientCharset.UTF8MB4
        .decode(text)
        .or(() -> new ClientCharset(resolved.requireServerContext().clientCharset()).decode(text))
        .orElseGet(() -> new String(text, StandardCharsets.UTF_8));
  }
}
