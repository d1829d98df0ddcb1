package dev.lockstep.admin.objects;

import dev.lockstep.admin.accounts.AccountChoices;
import dev.lockstep.admin.accounts.AccountDiff;
import dev.lockstep.admin.accounts.AccountName;
import dev.lockstep.admin.accounts.AccountScope;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.table.RenameRules;
import dev.lockstep.common.table.TableId;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Compares the accounts of a migration's two servers. */
public final class Accounts {
  private static final List<String> DEFINERS =
      List.of(
          "SELECT ROUTINE_NAME, DEFINER, SECURITY_TYPE = 'DEFINER' FROM information_schema.ROUTINES"
              + " WHERE ROUTINE_SCHEMA = ?",
          "SELECT TABLE_NAME, DEFINER, SECURITY_TYPE = 'DEFINER' FROM information_schema.VIEWS"
              + " WHERE TABLE_SCHEMA = ?",
          "SELECT EVENT_NAME, DEFINER, TRUE FROM information_schema.EVENTS WHERE EVENT_SCHEMA = ?",
          "SELECT TRIGGER_NAME, DEFINER, TRUE FROM information_schema.TRIGGERS WHERE TRIGGER_SCHEMA"
              + " = ?");

  private record Defined(TableId id, AccountName definer, boolean runsAsDefiner) {}

  private Accounts() {}

  /** Both admins need SELECT on {@code *.*}. */
  public static AccountDiff compare(
      Migration migration, AdminSession source, AdminSession target, AccountChoices choices)
      throws SQLException {
    List<Defined> objects = defined(migration, source);
    Map<TableId, TableId> tables = new HashMap<>();
    migration.tables().forEach(table -> tables.put(table.source(), table.target()));
    Set<TableId> moving = new HashSet<>(tables.keySet());
    moving.addAll(migration.copied());
    objects.forEach(object -> moving.add(object.id()));
    Set<String> folded = moving.stream().map(Accounts::folded).collect(Collectors.toSet());
    RenameRules rename = migration.rename();
    AccountScope scope =
        new AccountScope(
            migration.databases(),
            new RenameRules(rename.databases(), tables, rename.target()),
            id -> folded.contains(folded(id)),
            ownUsers(migration),
            definers(objects.stream()),
            definers(objects.stream().filter(Defined::runsAsDefiner)),
            migration.excluded());
    return new AccountDiff(
        scope, choices, source.connection(), target.connection(), target.address());
  }

  private static List<Defined> defined(Migration migration, AdminSession source)
      throws SQLException {
    List<Defined> objects = new ArrayList<>();
    for (String database : migration.databases()) {
      for (String query : DEFINERS) {
        objects.addAll(
            Queries.list(
                source.connection(),
                query,
                row ->
                    new Defined(
                        new TableId(database, row.getString(1)),
                        AccountName.parse(row.getString(2)),
                        row.getBoolean(3)),
                database));
      }
    }
    objects.removeIf(object -> migration.excludes(object.id()));
    return objects;
  }

  /** A routine's name has no case. */
  private static String folded(TableId id) {
    return id.toString().toLowerCase(Locale.ROOT);
  }

  private static Set<AccountName> definers(Stream<Defined> objects) {
    return objects.map(Defined::definer).collect(Collectors.toSet());
  }

  private static Set<String> ownUsers(Migration migration) {
    Set<String> users = new HashSet<>();
    users.add(migration.sourceAdmin().user());
    users.add(migration.targetAdmin().user());
    for (Migration.Pair pair : migration.pairs()) {
      users.add(pair.source().endpoint().user());
      users.add(pair.sink().endpoint().user());
    }
    return users;
  }
}
