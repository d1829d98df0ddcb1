package dev.lockstep.common.position;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PositionTest {
  private static final String A = "3e11fa47-71ca-11e1-9e33-c80aa9429562";
  private static final String B = "b0000000-0000-0000-0000-00000000000b";
  private static final List<GtidSet.Origin> ORIGINS =
      List.of(
          new GtidSet.Origin(A, ""), new GtidSet.Origin(A, "tag"), new GtidSet.Origin(B, "_x1"));

  record Holder(Position any, GtidSet gtids, FilePosition file) {}

  @Test
  void printsGtidsAsMySqlDoes() {
    assertThat(Position.parse(B + ":7,\n" + A + ":Tag:2:1," + A + ":4-5:1-3:9"))
        .hasToString(A + ":1-5:9:tag:1-2," + B + ":7");
    assertThat(Position.parse("")).isEqualTo(GtidSet.EMPTY);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        " ",
        "157",
        "binlog:4",
        "binlog.000001",
        "binlog.000001:",
        "binlog.000001:-4",
        ".1:4",
        "binlog.x:4",
        "binlog.1:99999999999999999999",
        A,
        A + ":",
        A + ":0",
        A + ":5-4",
        A + ":1,",
        A + ":tag",
        A + ":a:b:1",
        A + ":1:tag",
        A + ":+1",
        A + ":1-",
        A + ":1-2-3",
        "3e11fa47:1",
        A + ":9223372036854775807",
        A + "::1"
      })
  void refusesMalformedText(String text) {
    assertThatIllegalArgumentException().isThrownBy(() -> Position.parse(text));
  }

  @Test
  void gtidSetsBehaveAsSets() {
    Random random = new Random(1);
    for (int round = 0; round < 2_000; round++) {
      Set<Integer> left = someNumbers(random);
      Set<Integer> right = someNumbers(random);
      Set<Integer> both = new HashSet<>(left);
      both.addAll(right);
      Set<Integer> rest = new HashSet<>(left);
      rest.removeAll(right);

      assertThat(gtids(left).union(gtids(right))).isEqualTo(gtids(both));
      assertThat(gtids(left).minus(gtids(right))).isEqualTo(gtids(rest));
      assertThat(gtids(left).contains(gtids(right))).isEqualTo(left.containsAll(right));
      assertThat(gtids(left).equals(gtids(right))).isEqualTo(left.equals(right));
      assertThat(Position.parse(gtids(left).toString())).isEqualTo(gtids(left));
    }
  }

  @Test
  void ordersFilesByNumberPastSixDigits() {
    Position early = Position.parse("my.bin.999999:5000000000");
    Position late = Position.parse("my.bin.1000000:4");
    assertThat(late.contains(early)).isTrue();
    assertThat(early.contains(late)).isFalse();
    assertThat(early.union(late)).isEqualTo(late);
  }

  @Test
  void neitherKindContainsTheOther() {
    Position file = Position.parse("binlog.000001:4");
    assertThat(file.contains(GtidSet.EMPTY)).isFalse();
    assertThat(GtidSet.parse(A + ":1").contains(file)).isFalse();
    assertThatIllegalArgumentException().isThrownBy(() -> file.union(GtidSet.EMPTY));
  }

  @Test
  void travelsThroughJsonAsText() throws Exception {
    ObjectMapper json = new ObjectMapper();
    Holder holder = new Holder(GtidSet.EMPTY, GtidSet.parse(A + ":1"), new FilePosition("b.1", 4));
    String text = "{\"any\":\"\",\"gtids\":\"" + A + ":1\",\"file\":\"b.1:4\"}";
    assertThat(json.writeValueAsString(holder)).isEqualTo(text);
    assertThat(json.readValue(text, Holder.class)).isEqualTo(holder);
  }

  private static Set<Integer> someNumbers(Random random) {
    return new HashSet<>(random.ints(random.nextInt(30), 0, 24).boxed().toList());
  }

  private static GtidSet gtids(Set<Integer> numbers) {
    GtidSet set = GtidSet.EMPTY;
    for (int number : numbers) {
      set = set.with(ORIGINS.get(number % 3), 1 + number / 3);
    }
    return set;
  }
}
