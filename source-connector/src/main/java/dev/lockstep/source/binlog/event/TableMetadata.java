package dev.lockstep.source.binlog.event;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.TableRefusal;
import dev.lockstep.common.value.ByteReader;
import dev.lockstep.common.value.Collation;
import dev.lockstep.common.value.EnumType;
import dev.lockstep.common.value.SetType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.function.Supplier;

/**
 * The optional metadata at the end of a table map. Each field lists only the columns that it
 * applies to, so the entries must be consumed in column order.
 */
final class TableMetadata {
  private static final int SIGNEDNESS = 1;
  private static final int DEFAULT_CHARSET = 2;
  private static final int COLUMN_CHARSET = 3;
  private static final int COLUMN_NAME = 4;
  private static final int SET_LABELS = 5;
  private static final int ENUM_LABELS = 6;
  private static final int SIMPLE_KEY = 8;
  private static final int KEY_WITH_PREFIX = 9;
  private static final int LABEL_DEFAULT_CHARSET = 10;
  private static final int LABEL_COLUMN_CHARSET = 11;

  private final Map<Integer, ByteReader> fields = new HashMap<>();
  private final IntFunction<String> collationNames;
  private final Supplier<Collation> textCollations;
  private final Supplier<Collation> labelCollations;
  private int numericColumns;
  private int signBits;

  TableMetadata(ByteReader in, IntFunction<String> collationNames) {
    while (in.remaining() > 0) {
      fields.put(in.u8(), in.slice(in.packed()));
    }
    this.collationNames = collationNames;
    textCollations = collations(DEFAULT_CHARSET, COLUMN_CHARSET);
    labelCollations = collations(LABEL_DEFAULT_CHARSET, LABEL_COLUMN_CHARSET);
  }

  String nextName() {
    ByteReader names = field(COLUMN_NAME);
    return names.utf8(names.packed());
  }

  boolean nextUnsigned() {
    int bit = numericColumns++ % 8;
    if (bit == 0) {
      signBits = field(SIGNEDNESS).u8();
    }
    return (signBits & (0x80 >> bit)) != 0;
  }

  Collation nextCollation() {
    return textCollations.get();
  }

  EnumType nextEnum() {
    Collation collation = labelCollations.get();
    return new EnumType(labels(field(ENUM_LABELS), 65_535, collation), collation);
  }

  SetType nextSet() {
    Collation collation = labelCollations.get();
    // A lenient session can repeat labels, and MySQL counts only distinct ones against its limit.
    return new SetType(labels(field(SET_LABELS), 65_535, collation), collation);
  }

  private static List<String> labels(ByteReader in, int most, Collation collation) {
    List<String> labels = new ArrayList<>();
    for (int left = BinlogTypes.within(in.packed(), 1, most); left > 0; left--) {
      labels.add(collation.display(in.bytes(in.packed())));
    }
    return List.copyOf(labels);
  }

  List<Integer> key(int columns) {
    boolean prefixes = fields.containsKey(KEY_WITH_PREFIX);
    ByteReader in = fields.get(prefixes ? KEY_WITH_PREFIX : SIMPLE_KEY);
    List<Integer> key = new ArrayList<>();
    while (in != null && in.remaining() > 0) {
      key.add(BinlogTypes.within(in.packed(), 0, columns - 1));
      if (prefixes) {
        in.packed();
      }
    }
    return key;
  }

  /** The server sends a default with its exceptions, or a plain list, whichever is shorter. */
  private Supplier<Collation> collations(int defaultField, int listField) {
    ByteReader in = fields.get(defaultField);
    if (in == null) {
      return () -> collation(field(listField).packed());
    }
    int usual = in.packed();
    Map<Integer, Integer> exceptions = new HashMap<>();
    while (in.remaining() > 0) {
      exceptions.put(in.packed(), in.packed());
    }
    int[] column = {0};
    return () -> collation(exceptions.getOrDefault(column[0]++, usual));
  }

  private Collation collation(int id) {
    String name = collationNames.apply(id);
    if (name == null) {
      throw new TableRefusal(
          "It uses collation " + id + ", which the server does not list. Exclude the table.");
    }
    return Collation.named(name);
  }

  private ByteReader field(int type) {
    ByteReader field = fields.get(type);
    if (field == null) {
      throw new Refusal(
          "It was logged without binlog_row_metadata=FULL. Run SET PERSIST binlog_row_metadata ="
              + " FULL on the source; what is already logged cannot be read, so then reset the"
              + " connector's offsets. "
              + Refusal.IF_MANAGED);
    }
    return field;
  }
}
