package dev.lockstep.publish.tables;

/**
 * Why a table's topic lacks some of its changes. It is stored by name, so the names are part of the
 * format.
 */
public enum Missed {
  SOURCE_LISTS(
      "The source's lists left it out for a time, so the stream lacks its changes of then."),
  OWN_LISTS("It changed while this connector's lists left it out."),
  RENAMED_OUT(
      "For a time it had another name, which the source does not capture, so the stream lacks its"
          + " changes of then.");

  private final String reason;

  Missed(String reason) {
    this.reason = reason;
  }

  public String reason() {
    return reason;
  }
}
