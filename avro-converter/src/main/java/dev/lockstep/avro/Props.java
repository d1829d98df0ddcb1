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

  /**
   * Holds a field's original name if Avro forbids that name. Confluent's converter has no such
   * property.
   */
  static final String FIELD_NAME = "connect.field.name";

  /** The record name that Confluent's converter gives to a struct without a name. */
  static final String UNNAMED = "io.confluent.connect.avro.ConnectDefault";

  private Props() {}
}
