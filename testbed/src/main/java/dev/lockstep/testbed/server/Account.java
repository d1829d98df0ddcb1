package dev.lockstep.testbed.server;

import java.util.Arrays;
import java.util.stream.Collectors;

/** The accounts on every server, each with the least grants that its connector needs. */
public enum Account {
  SOURCE("lockstep_source", "source-secret", "SELECT, REPLICATION SLAVE, REPLICATION CLIENT"),
  SINK(
      "lockstep_sink",
      "sink-secret",
      "SELECT, INSERT, UPDATE, DELETE, CREATE, ALTER, DROP, INDEX, REFERENCES, TRIGGER");

  private final String user;
  private final String password;
  private final String grants;

  Account(String user, String password, String grants) {
    this.user = user;
    this.password = password;
    this.grants = grants;
  }

  public String user() {
    return user;
  }

  public String grants() {
    return grants;
  }

  public String password() {
    return password;
  }

  /** SQL that creates them all, one statement on each line. */
  static String script() {
    return Arrays.stream(values())
        .map(
            account ->
                "CREATE USER %1$s IDENTIFIED BY '%2$s';\nGRANT %3$s ON *.* TO %1$s;\n"
                    .formatted(account.user, account.password, account.grants))
        .collect(Collectors.joining());
  }
}
