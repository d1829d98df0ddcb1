package dev.lockstep.admin.accounts;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.admin.accounts.Grant.Batch;
import dev.lockstep.admin.accounts.Grant.Level;
import dev.lockstep.admin.accounts.Grant.Privilege;
import dev.lockstep.common.table.RenameRules;
import dev.lockstep.common.table.TableId;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

class TranslationTest {
  private static final AccountScope SCOPE =
      new AccountScope(
          List.of("shop", "my_crm"),
          RenameRules.parse(List.of("shop:store"), List.of()),
          object -> !object.name().equals("excluded"),
          Set.of(),
          Set.of(),
          Set.of(),
          List.of());

  private static String translated(
      boolean sourceWildcards, boolean targetWildcards, Grant... grants) {
    Dialect source =
        new Dialect(Set.of(), Set.of(), sourceWildcards, Set.of("shop", "my_crm", "stays"));
    Dialect target = new Dialect(Set.of(), Set.of(), targetWildcards, Set.of("store", "foreign"));
    return Batch.describe(new Translation(SCOPE, source, target).forTarget(List.of(grants)));
  }

  private static Grant on(String privilege, String database) {
    return Privilege.of(Level.DATABASE, privilege, database);
  }

  @Test
  void grantsADatabaseByNameOnlyWhereItsWildcardNoLongerMatches() {
    assertThat(translated(true, true, on("SELECT", "s%"))).isEqualTo("SELECT ON `s%`.*");
    assertThat(translated(true, true, on("SELECT", "sh%")))
        .isEqualTo("SELECT ON `sh%`.*; SELECT ON `store`.*");
  }

  @Test
  void aWildcardThatAMoreSpecificGrantHidesGivesNothingByName() {
    assertThat(translated(true, true, on("DROP", "sh%"), on("SELECT", "shop")))
        .isEqualTo("DROP ON `sh%`.*; SELECT ON `store`.*");
  }

  @Test
  void spellsANameAsTheTargetReadsIt() {
    assertThat(translated(true, false, on("SELECT", "my\\_crm"))).isEqualTo("SELECT ON `my_crm`.*");
    assertThat(translated(false, true, on("SELECT", "my_crm"))).isEqualTo("SELECT ON `my\\_crm`.*");
    assertThat(translated(true, false, on("SELECT", "my%"))).contains("SELECT ON `my_crm`.*");
  }

  @Test
  void grantsNothingOnWhatDoesNotMove() {
    Grant routine =
        new Privilege(Level.PROCEDURE, "EXECUTE", new TableId("shop", "excluded"), "", false);

    assertThat(translated(true, true, on("SELECT", "stays"), on("SELECT", "foreign"), routine))
        .isEmpty();
  }
}
