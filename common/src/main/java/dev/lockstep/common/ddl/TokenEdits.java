package dev.lockstep.common.ddl;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.lockstep.common.sql.Token;
import dev.lockstep.common.sql.TokenSpan;
import java.io.ByteArrayOutputStream;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Writes a statement again, keeping the bytes of each token that is not edited. Comments are
 * emptied and versioned ones opened, so that a server of another version runs the same tokens.
 */
public final class TokenEdits {
  private static final byte[] EMPTY_COMMENT = "/**/".getBytes(US_ASCII);

  private final byte[] original;
  private final TokenSpan all;
  private final BitSet removed = new BitSet();
  private final Map<Integer, byte[]> replaced = new HashMap<>();
  private final Map<Integer, byte[]> appended = new HashMap<>();

  public TokenEdits(StatementText text) {
    this.original = text.statement().text();
    this.all = text.all();
  }

  public void remove(TokenSpan span, int from, int to) {
    removed.set(span.offset() + from, span.offset() + to);
  }

  public boolean isRemoved(TokenSpan span, int index) {
    return removed.get(span.offset() + index);
  }

  /** {@code from} and {@code to} are token indexes in the whole statement. */
  public void replace(int from, int to, byte[] replacement) {
    replaced.put(from, replacement);
    remove(all, from + 1, to);
  }

  public void replace(TokenSpan span, int index, String ascii) {
    replace(span.offset() + index, span.offset() + index + 1, ascii.getBytes(US_ASCII));
  }

  public void insertBefore(TokenSpan span, String ascii) {
    appended.put(span.offset() - 1, ascii.getBytes(US_ASCII));
  }

  public byte[] bytes() {
    List<Token> tokens = all.tokens();
    ByteArrayOutputStream out = new ByteArrayOutputStream(original.length + 64);
    for (int i = 0; i < all.size(); i++) {
      Token token = tokens.get(i);
      if (i > 0) {
        writeGap(out, tokens.get(i - 1).end(), token.start());
      }
      byte[] replacement = replaced.get(i);
      if (removed.get(i)) {
        out.write(' ');
      } else if (replacement != null) {
        out.write(' ');
        out.writeBytes(replacement);
        out.write(' ');
      } else {
        out.write(original, token.start(), token.end() - token.start());
      }
      out.writeBytes(appended.getOrDefault(i, new byte[0]));
    }
    return out.toByteArray();
  }

  private void writeGap(ByteArrayOutputStream out, int from, int to) {
    for (int i = from; i < to; i++) {
      if (original[i] > ' ' || original[i] < 0) {
        // A space instead would turn two minus signs into the start of a comment.
        out.writeBytes(EMPTY_COMMENT);
        return;
      }
    }
    out.write(original, from, to - from);
  }
}
