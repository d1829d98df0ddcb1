package dev.lockstep.cli.status;

import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonProperty;
import dev.lockstep.admin.state.LagReference;
import dev.lockstep.admin.state.RowCount;
import dev.lockstep.common.stream.Wait;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What {@code status} shows. The component names are part of the {@code --json} output. */
record Report(Instant time, List<Entry> connectors, int exitCode) {

  /**
   * A connector. A sink has its {@code target}, or else the {@code error} that kept the target from
   * being read.
   *
   * @param waiting the transient error that its task is waiting out
   * @param problems what is wrong with a target that could be read
   */
  record Entry(
      String name,
      String role,
      String topic,
      String state,
      String taskState,
      @Nullable String failure,
      @Nullable String error,
      @Nullable Wait waiting,
      List<String> problems,
      @Nullable Target target) {
    Entry waitingFor(@Nullable Wait outage) {
      return new Entry(
          name, role, topic, state, taskState, failure, error, outage, problems, target);
    }
  }

  /**
   * @param before the sink's {@code stop.before.*} settings, by the key's last word
   */
  record StopPoint(Map<String, String> before, boolean arrived) {}

  record Target(
      String address,
      long offset,
      @Nullable String position,
      @Nullable Long lagMs,
      long delayMs,
      @Nullable LagReference lagReference,
      @Nullable Wait waiting,
      @Nullable Long oldestProofMs,
      long tablesUnverified,
      @Nullable StopPoint stopPoint,
      @Nullable String arrival,
      @Nullable Rescue rescue,
      long rowsCopied,
      long rowsLeft,
      @Nullable Long msLeft,
      List<Table> tables) {}

  /**
   * @param storedState as in {@code table_status}
   * @param size what the target holds, unlike {@code rowsCopied} and {@code rowsVerified}
   */
  record Table(
      String database,
      String table,
      @JsonIgnore String storedState,
      boolean replicated,
      @Nullable RowCount size,
      long rowsCopied,
      long rowsLeft,
      @Nullable Long msLeft,
      long rowsVerified,
      @Nullable Instant lastVerified,
      long mismatches,
      long repairs,
      @Nullable String reason) {

    /** Scripts rely on {@code released}, which {@code table_status} does not have. */
    @JsonProperty
    String state() {
      return replicated ? storedState : "released";
    }

    boolean copying() {
      return state().equals("copying");
    }
  }

  boolean copying() {
    return connectors.stream()
        .flatMap(entry -> Stream.ofNullable(entry.target()))
        .anyMatch(target -> target.tables().stream().anyMatch(Table::copying));
  }
}
