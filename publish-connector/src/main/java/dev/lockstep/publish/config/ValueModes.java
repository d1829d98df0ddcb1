package dev.lockstep.publish.config;

/** Debezium's choices of how to represent a value. */
public record ValueModes(
    Decimals decimals, Times times, UnsignedBigints unsignedBigints, Binaries binaries) {
  public static final ValueModes DEFAULT =
      new ValueModes(
          Decimals.PRECISE, Times.ADAPTIVE_TIME_MICROSECONDS, UnsignedBigints.LONG, Binaries.BYTES);

  /** {@code decimal.handling.mode}. */
  public enum Decimals {
    PRECISE,
    DOUBLE,
    STRING
  }

  /** {@code time.precision.mode}. */
  public enum Times {
    ADAPTIVE_TIME_MICROSECONDS,
    CONNECT,
    ISOSTRING,
    MICROSECONDS,
    NANOSECONDS
  }

  /** {@code bigint.unsigned.handling.mode}. */
  public enum UnsignedBigints {
    LONG,
    PRECISE
  }

  /** {@code binary.handling.mode}. */
  public enum Binaries {
    BYTES,
    BASE64,
    BASE64_URL_SAFE,
    HEX
  }
}
