package dev.lockstep.source.binlog.event;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.lockstep.common.value.Sha256;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The XA transactions that were prepared without changing a captured table, and are not decided
 * yet. Only their commits may be passed over: a commit's own group does not say what it changes.
 */
public final class XaTransactions {
  /** The prepared transactions are limited, because every source offset lists them. */
  static final int MAX_PREPARED = 1000;

  private static final Pattern STATEMENT =
      Pattern.compile("XA (START|COMMIT|ROLLBACK) (X'\\p{XDigit}*',X'\\p{XDigit}*',-?\\d+)");

  private final boolean allowed;
  private List<String> prepared;
  private @Nullable String open;

  /**
   * @param allowed false if all XA is refused
   * @param prepared what {@link #prepared} gave at the boundary where reading begins
   */
  public XaTransactions(boolean allowed, List<String> prepared) {
    this.allowed = allowed;
    this.prepared = prepared;
  }

  /** Returns hashes of the prepared transactions' ids, in an immutable list. */
  List<String> prepared() {
    return prepared;
  }

  boolean isOpen() {
    return open != null;
  }

  void requireAllowed() {
    if (!allowed) {
      throw Unreplicable.xa();
    }
  }

  /**
   * Takes the statement that begins a group. Returns true for XA START, and false for an outcome.
   */
  boolean read(String statement) {
    Matcher parts = STATEMENT.matcher(statement);
    if (!parts.matches()) {
      throw Unreplicable.outOfOrder();
    }
    String id = Sha256.hex(parts.group(2).getBytes(ISO_8859_1)).substring(0, 16);
    if (parts.group(1).equals("START")) {
      open = id;
      return true;
    } else if (parts.group(1).equals("COMMIT") && !prepared.contains(id)) {
      throw Unreplicable.xaUnseen();
    }
    prepared = prepared.stream().filter(other -> !other.equals(id)).toList();
    return false;
  }

  void prepare(boolean onePhase) {
    if (open == null) {
      throw Unreplicable.outOfOrder();
    }
    if (!onePhase) {
      if (prepared.size() == MAX_PREPARED) {
        throw Unreplicable.xaTooMany();
      }
      prepared = Stream.concat(prepared.stream(), Stream.of(open)).toList();
    }
    open = null;
  }
}
