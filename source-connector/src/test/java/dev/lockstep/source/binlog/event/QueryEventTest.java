package dev.lockstep.source.binlog.event;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.ddl.LoggedStatement;
import dev.lockstep.common.ddl.SessionSettings;
import java.util.HexFormat;
import java.util.Random;
import org.junit.jupiter.api.Test;

class QueryEventTest {
  private static final String STATUS =
      "0000000004" // no foreign key checks
          + "010400000000000000" // ANSI_QUOTES
          + "0305000200" // auto_increment
          + "0408002f00ff00" // collations
          + "0503555443" // UTC
          + "0c016400" // updated databases
          + "0d070000" // microseconds
          + "1000" // explicit_defaults_for_timestamp
          + "122d00" // default_collation_for_utf8mb4
          + "63ffff"; // a variable from a later version

  private static final byte[] BODY =
      HexFormat.of()
          .parseHex(
              "0000000000000000010000%02x00%s6400444f2031".formatted(STATUS.length() / 2, STATUS));

  private static LoggedStatement parse(byte[] body, int length) {
    return new QueryEvent(body, 0, length, 99, 13).statement();
  }

  @Test
  void readsTheSessionFromTheStatusVariables() {
    SessionSettings settings =
        new SessionSettings(4, 8, 47, 255, 0, 45, "UTC", 99, 7, false, 5, 2, 0, false, false);
    assertThat(parse(BODY, BODY.length))
        .isEqualTo(new LoggedStatement("DO 1".getBytes(UTF_8), "d", settings, null));
  }

  @Test
  void refusesAnEventThatEndsBeforeItsText() {
    for (int cut = 5; cut <= BODY.length; cut++) {
      int length = BODY.length - cut;
      assertThatThrownBy(() -> parse(BODY, length)).isInstanceOf(Refusal.class);
    }
  }

  @Test
  void damageIsNeverAnythingButARefusal() {
    Random random = new Random(1);
    for (int round = 0; round < 5_000; round++) {
      byte[] damaged = BODY.clone();
      damaged[random.nextInt(damaged.length)] = (byte) random.nextInt();
      assertThat(catchThrowable(() -> parse(damaged, damaged.length)))
          .matches(thrown -> thrown == null || thrown instanceof Refusal);
    }
  }
}
