package dev.lockstep.common.table;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.common.wire.Json;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DatabaseListTest {
  @ParameterizedTest
  @CsvSource({
    "tenant_*, tenant_1, true",
    "tenant_*, tenant_, true",
    "tenant_*, tenants1, false",
    "tenant_*, Tenant_1, false",
    "tenant_*, my_tenant_1, false",
    "a%*, a%b, true",
    "a%*, ab, false",
    "a.*, ab, false",
    "*_eu, shop_eu, true",
    "*_eu, shop_eu2, false",
    "ab*ba, aba, false",
    "a*b*b, ab, false",
    "a*b*b, axbyb, true",
    "**, shop, true",
    "*, '', false",
    "*, mysql, false",
    "s*, sys, false",
    "*, mysql_innodb_cluster_metadata, false",
    "*, mysql_stuff, true",
    "mysql, mysql, true"
  })
  void onlyTheStarIsAWildcard(String entry, String database, boolean included) {
    assertThat(DatabaseList.of(List.of(entry)).includes(database)).isEqualTo(included);
  }

  @Test
  void aStateDatabaseIsPassedOverUnlessItIsNamed() {
    DatabaseList list =
        DatabaseList.of(List.of("s*", "state2")).passingOver(Stream.of("state", "state2", "other"));

    assertThat(list.stateDatabases()).containsExactly("state");
    assertThat(Stream.of("shop", "state", "state2").filter(list::includes))
        .containsExactly("shop", "state2");
  }

  @Test
  void aStoredNameWithAStarStaysAName() {
    String stored = "{\"databases\":[\"a*\"],\"include\":[],\"exclude\":[]}";
    TableFilter scope = Json.read(stored, TableFilter.class);

    assertThat(scope.matches(new TableId("a*", "t"))).isTrue();
    assertThat(scope.matches(new TableId("ab", "t"))).isFalse();
    assertThat(Json.write(scope)).isEqualTo(stored);
  }

  /** Every reader refuses a field that it does not know, and says to upgrade. */
  @Test
  void wildcardsAreStoredInAFieldOfTheirOwn() {
    DatabaseList list = DatabaseList.of(List.of("a*")).passingOver(Stream.of("a_state"));
    TableFilter scope = new TableFilter(list, List.of(), List.of(), null);
    String stored =
        "{\"databases\":[],\"include\":[],\"exclude\":[],"
            + "\"wildcards\":{\"patterns\":[\"a*\"],\"stateDatabases\":[\"a_state\"]}}";

    assertThat(Json.write(scope)).isEqualTo(stored);
    assertThat(Json.read(stored, TableFilter.class)).isEqualTo(scope);
    assertThat(scope.matches(new TableId("b", "t"))).isFalse();
  }
}
