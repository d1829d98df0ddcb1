package dev.lockstep.common.wire;

import dev.lockstep.common.table.Column;
import dev.lockstep.common.table.Layout;
import java.util.ArrayList;
import java.util.List;

/** The names of a record's fields. */
public final class Fields {
  public static final String VERSION = "v";
  static final String STREAM = "stream";
  public static final String RUN = "run";
  static final String SEQ = "seq";
  public static final String OP = "op";

  public static final String DATABASE = "db";
  public static final String TABLE = "table";
  static final String FINGERPRINT = "fp";
  public static final String TIME = "ts";
  static final String TXN = "txn";
  static final String POSITION = "pos";
  static final String CASCADES = "cascades";
  public static final String BEFORE = "before";
  public static final String AFTER = "after";
  public static final String PACK = "pack";
  static final String INDEX = "index";
  static final String LAST = "last";
  static final String ROW_BYTES = "rowBytes";
  public static final String BODY = "body";

  /** The fields that held a pack in format 1, each named after its record's op. */
  public static final String ROWS = "rows";

  static final String CHANGES = "changes";

  private Fields() {}

  /**
   * The field name of each column. A name that Avro allows is kept. Any other, and any that could
   * collide with an escaped name, becomes {@code _N_} and its allowed characters, where N is the
   * column's index.
   */
  public static List<String> of(Layout layout) {
    List<String> fields = new ArrayList<>();
    for (Column column : layout.columns()) {
      String name = column.name();
      fields.add(
          name.matches("(?!_[0-9])[A-Za-z_][A-Za-z0-9_]*")
              ? name
              : "_" + fields.size() + "_" + name.replaceAll("[^A-Za-z0-9_]", ""));
    }
    return fields;
  }
}
