package dev.lockstep.common.value;

/** The type of a value inside a JSON document, as far as the document's text can hide it. */
enum JsonMark {
  /** The type that MySQL gives the value when it parses the text. */
  NONE('.'),
  DATE('D'),
  TIME('T'),
  DATETIME('A'),
  TIMESTAMP('S'),
  /** A binary string or a bit field. Its text, {@code "base64:typeN:…"}, names its SQL type. */
  BINARY('B'),
  DECIMAL('N'),
  /** An unsigned integer below {@link #PARSED_AS_UNSIGNED}. */
  UNSIGNED('U'),
  /** A signed integer from {@link #PARSED_AS_UNSIGNED} on. */
  SIGNED('I');

  /** MySQL parses integers from this one on as unsigned, and smaller ones as signed. */
  static final long PARSED_AS_UNSIGNED = 1L << 32;

  private static final JsonMark[] ALL = values();

  final char letter;

  JsonMark(char letter) {
    this.letter = letter;
  }

  static JsonMark of(char letter) {
    for (JsonMark mark : ALL) {
      if (mark.letter == letter) {
        return mark;
      }
    }
    throw JsonDocument.malformed();
  }
}
