package dev.lockstep.admin.objects;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.admin.objects.Staleness.State;
import dev.lockstep.common.position.Position;
import dev.lockstep.common.stream.ObjectChanges;
import dev.lockstep.common.wire.Golden;
import dev.lockstep.common.wire.NewerFormat;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;

class KeptCopyTest {
  private static final String SERVER = "9f0c1d2e-71ca-11e1-9e33-c80aa9429562";
  private static final Origin ORIGIN =
      new Origin(
          SERVER, List.of(gtids("1-20"), Position.parse("binlog.000002:900")), Instant.EPOCH);
  private static final KeptCopy COPY =
      KeptCopy.of(
          "shop", ORIGIN, List.of(Definitions.trigger("DO 1"), Definitions.event().asEnabled()));

  private static Position gtids(String numbers) {
    return Position.parse(SERVER + ":" + numbers);
  }

  @Test
  void opensWhatEarlierVersionsKept() throws IOException {
    Golden.of("kept*.json", KeptCopy.class).assertReadWhole();

    assertThat(Golden.open("v1/kept.json", KeptCopy.class)).isEqualTo(COPY);
    assertThat(KeptCopy.parse(COPY.query())).isEqualTo(COPY);
    assertThat(KeptCopy.viewName("shop")).isEqualTo("kept_fb54f3c5992b36d081bb16e8e92d968d");
  }

  @Test
  void refusesALaterFormat() {
    KeptCopy.Header later = new KeptCopy.Header(KeptCopy.VERSION + 1, "shop", ORIGIN, false);

    assertThatThrownBy(() -> KeptCopy.parse(new KeptCopy(later, List.of()).query()))
        .isInstanceOf(NewerFormat.class);
  }

  @Test
  void isOutdatedOnlyByALaterChangeThatConcernsIt() {
    ObjectChanges none = ObjectChanges.noneSince(gtids("1-5"));
    ObjectChanges.Mark before = new ObjectChanges.Mark(gtids("20"), 7);
    ObjectChanges.Mark after = new ObjectChanges.Mark(gtids("21"), 8);
    KeptCopy noTriggers = KeptCopy.of("shop", ORIGIN, List.of(Definitions.event()));

    assertThat(state(COPY, none.withObjects(before), SERVER)).isEqualTo(State.CURRENT);
    assertThat(state(COPY, none.withObjects(after), SERVER)).isEqualTo(State.OUTDATED);
    assertThat(state(COPY, none.withTables(after), SERVER)).isEqualTo(State.OUTDATED);
    assertThat(state(noTriggers, none.withTables(after), SERVER)).isEqualTo(State.CURRENT);
  }

  @Test
  void cannotBeJudgedByAStreamThatBeganLaterOrByAnotherServersBinlog() {
    ObjectChanges byFile = ObjectChanges.noneSince(Position.parse("binlog.000001:4"));

    assertThat(state(COPY, ObjectChanges.noneSince(gtids("1-21")), SERVER))
        .isEqualTo(State.UNKNOWN);
    assertThat(state(COPY, byFile, SERVER)).isEqualTo(State.CURRENT);
    assertThat(state(COPY, byFile, "another")).isEqualTo(State.UNKNOWN);
  }

  private static State state(KeptCopy copy, ObjectChanges changes, String server) {
    return Staleness.of(copy.header(), changes, server).state();
  }
}
