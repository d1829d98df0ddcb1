package dev.lockstep.source.binlog.event;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.table.TableId;

/** The refusals for a binlog that no target could follow exactly. */
public final class Unreplicable {
  public static final String START_OVER =
      "To go on, remove any start.position and reset the connector's offsets: the tables are then"
          + " copied again in place, and each sink saves what only its target had in"
          + " displaced_rows. With first.copy=on_request, only the rows that differ are copied.";

  /** Ends every message that offers {@code force} on the source. */
  public static final String FORCE_OFFER =
      "To go on without that position, remove any start.position and reset the connector's offsets,"
          + " or set force=true. That begins a new stream from this server. Each sink keeps its"
          + " tables, replaces the rows that differ, and saves what only its target had in"
          + " displaced_rows. A sink that finds itself ahead of the server stops first, and says"
          + " how to go on.";

  private Unreplicable() {}

  static Refusal xa() {
    return refusal(
        "The binlog holds an XA transaction. MySQL logs its rows at XA PREPARE and nothing undoes"
            + " them on XA ROLLBACK, so XA cannot be replicated. If XA changes no captured table,"
            + " set xa.refuse=captured and restart the task. Otherwise stop using XA and finish"
            + " what XA RECOVER lists.");
  }

  static Refusal xaOn(TableId table) {
    return refusal(
        "An XA transaction changes "
            + table
            + ". MySQL logs its rows at XA PREPARE and nothing undoes them on XA ROLLBACK, so they"
            + " cannot be replicated. Exclude the table and restart the task; or stop using XA on"
            + " it and finish what XA RECOVER lists.");
  }

  static Refusal xaUnseen() {
    return refusal(
        "The binlog holds an XA COMMIT whose XA PREPARE lies before the stream's start, so it may"
            + " have changed a captured table. Finish what XA RECOVER lists.");
  }

  static Refusal xaTooMany() {
    return refusal(
        "More than "
            + XaTransactions.MAX_PREPARED
            + " XA transactions are prepared at once. Finish what XA RECOVER lists.");
  }

  static Refusal rollback() {
    return refusal(
        "A transaction logged rows of captured tables and then a ROLLBACK or ROLLBACK TO, so it is"
            + " unknown which rows stand. MySQL logs that when a transaction also changes something"
            + " that cannot be rolled back, such as a MyISAM or a temporary table. Keep those"
            + " changes out of such transactions.");
  }

  static Refusal partialJson(TableId table) {
    return refusal(
        "An update of "
            + table
            + " was logged with binlog_row_value_options=PARTIAL_JSON, which leaves values out."
            + " Run SET PERSIST binlog_row_value_options = '', and see that no session sets it. "
            + Refusal.IF_MANAGED);
  }

  static Refusal incident() {
    return refusal(
        "The binlog holds an incident event: the server made changes that it could not log. Its"
            + " error log says why.");
  }

  static Refusal unknownEvent(int type) {
    return refusal(
        "The binlog holds an event of unknown type "
            + type
            + ", which may carry data. Upgrade Lockstep, or turn off the server feature that writes"
            + " it.");
  }

  static Refusal anonymous() {
    return refusal(
        "A transaction has no GTID, so a GTID position cannot account for it. Keep gtid_mode=ON.");
  }

  public static Refusal reset() {
    return refusal("The server's binlog was reset while it was being read.");
  }

  static Refusal outOfOrder() {
    return refusal(
        "The binlog's events do not form whole transactions: the position is not a transaction"
            + " boundary, or the file is damaged.");
  }

  private static Refusal refusal(String problem) {
    return new Refusal(problem + " " + START_OVER);
  }
}
