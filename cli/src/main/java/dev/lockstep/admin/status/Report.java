package dev.lockstep.admin.status;

import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonProperty;
import dev.lockstep.admin.Failure.Kind;
import dev.lockstep.admin.state.LagReference;
import dev.lockstep.admin.state.RowCount;
import dev.lockstep.common.stream.Wait;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The connectors and their targets at one moment. The component names are part of the JSON output.
 */
public record Report(Instant time, List<Entry> connectors) {
  /**
   * A connector. A sink has its {@code target}, or else the {@code error} that kept the target from
   * being read.
   *
   * @param waiting the transient error that its task is waiting out
   * @param problems what is wrong with a target that could be read
   * @param advice what to do about a state that is no fault of the connector
   * @param troubles the kinds of all that is wrong with the connector or its target
   */
  public record Entry(
      String name,
      String role,
      String topic,
      String state,
      String taskState,
      @Nullable String failure,
      @Nullable String error,
      @Nullable Wait waiting,
      List<String> problems,
      List<String> advice,
      @Nullable Target target,
      @JsonIgnore Set<Kind> troubles) {}

  /**
   * Where a sink is to stop.
   *
   * @param before the sink's {@code stop.before.*} settings, by the key's last word
   */
  public record StopPoint(Map<String, String> before, boolean arrived) {}

  public record Target(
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
      @JsonIgnore long rowsPerSecond,
      @JsonIgnore boolean released,
      List<Table> tables) {}

  /**
   * A table on a target.
   *
   * @param storedState the {@code state} column of {@code table_status}
   * @param size how many rows the target holds, whereas {@code rowsCopied} and {@code rowsVerified}
   *     measure work
   */
  public record Table(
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

    /** The JSON output has one state more than {@code table_status}: {@code released}. */
    @JsonProperty
    public String state() {
      return replicated ? storedState : "released";
    }

    public boolean copying() {
      return state().equals("copying");
    }
  }

  public boolean copying() {
    return connectors.stream()
        .flatMap(entry -> Stream.ofNullable(entry.target()))
        .anyMatch(target -> target.tables().stream().anyMatch(Table::copying));
  }
}
