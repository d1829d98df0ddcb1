package dev.lockstep.cli.sync;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.sync.SyncProgress;
import dev.lockstep.admin.sync.SyncProgress.Stage;
import dev.lockstep.admin.sync.SyncProgress.Target;
import dev.lockstep.cli.io.Terminal;
import dev.lockstep.common.stream.Wait;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ProgressViewTest {
  private final StringWriter out = new StringWriter();
  private final StringWriter err = new StringWriter();

  @Test
  void printsALineAtEachStageAndFewBetween() {
    ProgressView view = view(false);
    for (int second = 0; second < 300; second++) {
      view.show(progress(second < 20 ? Stage.COPYING : Stage.FOLLOWING), null, at(second));
    }

    String copying =
        "target-1 (db2:3306): copying [#####...............] 25%, about 30s left, 100 rows/s, 1/2"
            + " tables, 1,000 rows";
    assertThat(out.toString().lines())
        .containsExactly(
            copying,
            copying,
            "target-1 (db2:3306): following, lag 1.0s, 2 tables verified, oldest proof 5.0s ago");
  }

  @Test
  void printsAFailureAndAWaitWholeAndOnceAndKeepsThemInView() {
    ProgressView view = view(false);
    Failure failure = Failure.error("source has failed: It is wrong. Run:%nDO 1;");
    for (int second = 0; second < 400; second++) {
      Wait wait = new Wait("room, with %d MB free".formatted(second), at(0));
      view.show(progress(Stage.FOLLOWING, failure), wait, at(second));
    }

    assertThat(err.toString())
        .containsOnlyOnce("It is wrong. Run:\n    DO 1;\n")
        .containsOnlyOnce("source: waiting for room");
    assertThat(out.toString().lines().filter("source has failed; see above"::equals)).hasSize(2);
  }

  @Test
  void erasesAllItsLinesOnATerminalAndIsSilentOnceClosed() {
    ProgressView view = view(true);
    view.show(progress(Stage.COPYING), new Wait("room", at(0)), at(0));
    view.close("Stopping.");
    view.show(Failure.error("The worker has gone."));

    assertThat(err.toString()).endsWith("\r\u001b[K\u001b[A\u001b[KStopping.\n");
    assertThat(out.toString()).isEmpty();
  }

  private ProgressView view(boolean redraws) {
    return new ProgressView(
        new Terminal(
            new PrintWriter(out, true),
            new PrintWriter(err, true),
            Map.of(),
            redraws,
            question -> Optional.empty()),
        false);
  }

  private static SyncProgress progress(Stage stage, Failure... failures) {
    Duration left = Duration.ofSeconds(30);
    Duration lag = Duration.ofSeconds(1);
    Duration proof = Duration.ofSeconds(5);
    Target target =
        new Target(
            "target-1",
            "db2:3306",
            stage,
            2,
            1,
            2,
            1000,
            3000,
            100,
            left,
            lag,
            proof,
            null,
            List.of());
    return new SyncProgress(
        List.of(target),
        Stream.of(failures).collect(Collectors.toMap(Failure::getMessage, each -> each)),
        null);
  }

  private static Instant at(int second) {
    return Instant.ofEpochSecond(second);
  }
}
