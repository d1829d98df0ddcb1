package dev.lockstep.avro;

/** The Avro properties that carry what only Connect has. Confluent's converter reads the same. */
final class Props {
  static final String NAME = "connect.name";
  static final String VERSION = "connect.version";
  static final String DOC = "connect.doc";
  static final String PARAMETERS = "connect.parameters";
  static final String TYPE = "connect.type";
  static final String INTERNAL_TYPE = "connect.internal.type";
  static final String MAP_ENTRY = "MapEntry";
  static final String PRECISION = "connect.decimal.precision";

  /** A field's name where Avro does not allow it. Confluent has no such property. */
  static final String FIELD_NAME = "connect.field.name";

  /** The name of a struct that has none. */
  static final String UNNAMED = "io.confluent.connect.avro.ConnectDefault";

  private Props() {}
}
