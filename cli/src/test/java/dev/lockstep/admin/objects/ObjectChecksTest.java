package dev.lockstep.admin.objects;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.check.Check;
import java.util.List;
import org.junit.jupiter.api.Test;

class ObjectChecksTest {
  private static final StoredObject ASLEEP = Definitions.event();
  private static final StoredObject ENABLED = ASLEEP.asEnabled();

  private static String problems(Check check) {
    return Failure.messages(check.problems());
  }

  @Test
  void refusesAnEventThatWouldFireTwiceOrAtAnotherTime() {
    List<ObjectDiff.Entry> missing = List.of(new ObjectDiff.Entry(ENABLED, ENABLED, null));
    List<ObjectDiff.Entry> running = List.of(new ObjectDiff.Entry(ENABLED, ENABLED, ENABLED));

    assertThat(problems(new Events(missing, "new:3306", true, true, true).check())).isEmpty();
    assertThat(problems(new Events(running, "new:3306", true, true, true).check()))
        .contains("new:3306: ALTER EVENT `shop`.`nightly` DISABLE;");
    assertThat(problems(new Events(missing, "new:3306", false, true, true).check()))
        .contains("zones differ");
    assertThat(problems(new Events(missing, "new:3306", true, true, false).check()))
        .contains("event_scheduler = ON;");
  }

  @Test
  void aDisabledEventNeedsNoSchedulerAndNoTimeZone() {
    List<ObjectDiff.Entry> events = List.of(new ObjectDiff.Entry(ASLEEP, ASLEEP, ASLEEP));

    assertThat(problems(new Events(events, "new:3306", false, true, false).check())).isEmpty();
  }

  @Test
  void anExcludedObjectMustNotStayActive() {
    List<StoredObject> trigger = List.of(Definitions.trigger("DO 1"));

    assertThat(problems(ObjectChecks.excluded(List.of(ENABLED), false)))
        .contains("would go on firing");
    assertThat(problems(ObjectChecks.excluded(trigger, false))).isEmpty();
    assertThat(problems(ObjectChecks.excluded(trigger, true))).contains("Leave --reverse out");
  }
}
