package dev.lockstep.admin.accounts;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.admin.Failure;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ServerSettingsTest {
  private static ServerSettings with(String name, String value, Integer... offsets) {
    return new ServerSettings(Map.of(name, value), List.of(offsets));
  }

  private static String problems(ServerSettings old, ServerSettings next, String... accepted) {
    return Failure.messages(old.against(next, "new:3306", List.of(accepted)).problems());
  }

  @Test
  void comparesATimeZoneByItsOffsets() {
    ServerSettings utc = with("time_zone", "SYSTEM", 0, 0);

    assertThat(problems(with("time_zone", "+00:00", 0, 0), utc)).isEmpty();
    assertThat(problems(with("time_zone", "SYSTEM", 7200, 7200), utc))
        .contains("SET PERSIST time_zone = '+02:00';");
    assertThat(problems(with("time_zone", "SYSTEM", 0, 3600), utc))
        .contains("UTC+00:00 and +01:00");
  }

  @Test
  void aDifferenceComesWithItsFixAndCanBeAccepted() {
    ServerSettings old = with("sql_mode", "");
    ServerSettings next = with("sql_mode", "ONLY_FULL_GROUP_BY");

    assertThat(problems(old, next))
        .contains("new:3306: SET PERSIST sql_mode = '';", "--accept sql_mode");
    assertThat(problems(old, next, "sql_mode")).isEmpty();
  }

  @Test
  void aLimitMayBeLooserButNotStricter() {
    assertThat(problems(with("max_allowed_packet", "900"), with("max_allowed_packet", "1000")))
        .isEmpty();
    assertThat(problems(with("max_allowed_packet", "1000"), with("max_allowed_packet", "900")))
        .contains("= 1000;");
    assertThat(problems(with("max_execution_time", "5"), with("max_execution_time", "0")))
        .isEmpty();
    assertThat(problems(with("max_execution_time", "0"), with("max_execution_time", "5")))
        .contains("= 0;");
  }
}
