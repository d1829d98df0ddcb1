package dev.lockstep.admin.objects;

import dev.lockstep.admin.Failure;
import dev.lockstep.admin.accounts.RoutineGrants;
import dev.lockstep.admin.accounts.SuspendedPrivileges;
import dev.lockstep.common.mysql.Grants;
import java.sql.SQLException;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Collects the privileges that an admin's account needs and lacks on one server. */
public final class AdminGrants {
  private static final Set<String> COVERED_BY_SUPER =
      Set.of(
          "SYSTEM_VARIABLES_ADMIN",
          "ROLE_ADMIN",
          "CONNECTION_ADMIN",
          "SET_USER_ID",
          "SET_ANY_DEFINER");

  private final AdminSession server;
  private final Grants grants;
  private final Set<String> missing = new LinkedHashSet<>();
  private final boolean fenced;
  private boolean lacksGrantOption;

  /** Requires at once the privileges without which MySQL hides stored objects or their text. */
  public AdminGrants(AdminSession server) throws SQLException {
    this.server = server;
    this.grants = Grants.of(server.connection());
    this.fenced = new SuspendedPrivileges(server.connection()).isInForce();
    global("SELECT");
    onDatabases("SHOW VIEW", "TRIGGER", "EVENT");
  }

  public void global(String... privileges) {
    Stream.of(privileges).filter(privilege -> !has(privilege)).forEach(missing::add);
  }

  /** Whether the account has this global privilege. Asking does not require it. */
  public boolean has(String privilege) {
    return grants.has(privilege, null)
        || (COVERED_BY_SUPER.contains(privilege) && grants.has("SUPER", null));
  }

  /** Checks the privileges that it takes to suspend the others' privileges, or to restore them. */
  public void toSuspend() throws SQLException {
    global("SYSTEM_VARIABLES_ADMIN", "CREATE USER", "ROLE_ADMIN", "SYSTEM_USER", "PROCESS");
    onDatabases("LOCK TABLES");
    for (String privilege : new SuspendedPrivileges(server.connection()).privileges()) {
      if (!grants.canGrant(privilege)) {
        missing.add(privilege);
        lacksGrantOption = true;
      }
    }
  }

  public void onDatabases(String... privileges) {
    Stream.of(privileges)
        .filter(
            privilege ->
                !server.databases().stream().allMatch(database -> grants.has(privilege, database)))
        .forEach(missing::add);
  }

  /** Checks the privileges that creating the objects takes. */
  public void toCreate(List<StoredObject> objects) throws SQLException {
    List<StoredObject.Kind> kinds = objects.stream().map(StoredObject::kind).toList();
    if (kinds.contains(StoredObject.Kind.VIEW)) {
      onDatabases("CREATE VIEW", "DROP", "EXECUTE");
    }
    if (objects.stream().anyMatch(StoredObject::isRoutine)) {
      onDatabases("CREATE ROUTINE", "ALTER ROUTINE", "ALTER");
    }
    if ((kinds.contains(StoredObject.Kind.FUNCTION) || kinds.contains(StoredObject.Kind.TRIGGER))
        && server.is("@@log_bin AND NOT @@log_bin_trust_function_creators")) {
      global("SUPER");
    }
    if (!objects.isEmpty() && server.is("@@read_only")) {
      global("CONNECTION_ADMIN");
    }
    toNameDefiners(objects);
    toKeepGrantsOn(objects);
  }

  /** MySQL drops a routine's grants with it, so whoever replaces it must give them again. */
  private void toKeepGrantsOn(List<StoredObject> objects) throws SQLException {
    List<String> privileges = List.of("EXECUTE", "ALTER ROUTINE");
    if (missing.contains("SELECT") || privileges.stream().allMatch(grants::canGrant)) {
      return;
    }
    for (StoredObject object : objects) {
      if (object.isRoutine() && !RoutineGrants.read(server.connection(), object.id()).isEmpty()) {
        missing.addAll(privileges);
        lacksGrantOption = true;
        return;
      }
    }
  }

  public void toNameDefiners(List<StoredObject> objects) throws SQLException {
    Set<String> foreign = objects.stream().map(StoredObject::definer).collect(Collectors.toSet());
    foreign.remove(grants.account());
    if (foreign.isEmpty()) {
      return;
    }
    // MySQL 8.2 has replaced the one privilege by the other.
    global(server.is("0 /*!80200 + 1 */") ? "SET_ANY_DEFINER" : "SET_USER_ID");
    if (!missing.contains("SELECT")
        && server.objects().systemAccounts().stream().anyMatch(foreign::contains)) {
      global("SYSTEM_USER");
    }
  }

  public boolean seesObjects() {
    return Stream.of("SELECT", "SHOW VIEW", "TRIGGER", "EVENT").noneMatch(missing::contains);
  }

  public Optional<Failure> problem() {
    return missing.isEmpty()
        ? Optional.empty()
        : Optional.of(
            Failure.error(
                "The admin account lacks privileges. Run this on %s: %sGRANT %s ON *.* TO %s%s;%s",
                server.address(),
                fenced ? "SET ROLE " + SuspendedPrivileges.ADMIN_ROLE.user() + "; " : "",
                String.join(", ", missing),
                grants.account(),
                lacksGrantOption ? " WITH GRANT OPTION" : "",
                missing.contains("SUPER") && !lacksGrantOption
                    ? " Where SUPER cannot be had, set log_bin_trust_function_creators=ON"
                        + " instead."
                    : ""));
  }
}
