package dev.lockstep.testbed.state;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.common.mysql.Endpoint;
import dev.lockstep.common.mysql.Queries;
import dev.lockstep.common.sequence.Checkpoint;
import dev.lockstep.common.state.CheckpointStore;
import dev.lockstep.common.state.SinkIdentity;
import dev.lockstep.common.state.StateDatabases;
import dev.lockstep.common.state.StateRepository;
import dev.lockstep.common.state.TableState;
import dev.lockstep.common.state.TableStatus;
import dev.lockstep.common.state.TableStatus.Standing;
import dev.lockstep.common.state.TableStore;
import dev.lockstep.common.table.TableId;
import dev.lockstep.testbed.Shared;
import dev.lockstep.testbed.server.Account;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The SQL on the state tables, on a real server and with no connector. */
class StateRepositoryIT {
  private static final String FOLLOWING =
      "{\"released\":false,\"progress\":{\"copies\":3,\"passOpen\":false}}";
  private static final String SET_ASIDE = "{\"released\":false,\"progress\":{\"setAside\":\"x\"}}";
  private static final String OUT_OF_SCOPE = "{\"released\":true,\"progress\":{}}";

  private final String database = Shared.target().freshDatabase();
  private Connection connection;
  private StateRepository repository;

  @BeforeEach
  void createState() throws SQLException {
    Map<String, Object> config =
        Map.of(
            Endpoint.HOSTNAME, "127.0.0.1",
            Endpoint.PORT, Shared.target().port(),
            Endpoint.USER, Account.SINK.user(),
            Endpoint.PASSWORD, Account.SINK.password());
    connection =
        Endpoint.of(new AbstractConfig(Endpoint.define(new ConfigDef()), config, false)).connect();
    repository = new StateRepository(connection, new SinkIdentity(database, database));
    repository.create();
  }

  @AfterEach
  void dropState() throws SQLException {
    Queries.execute(connection, "DROP DATABASE " + database);
    connection.close();
  }

  @Test
  void aTablesStandingDoesNotDependOnTheWordsOfItsReason() throws SQLException {
    store("a", TableState.DIVERGED, Standing.REPLICATED, "Set aside. Not so.", FOLLOWING);
    store("b", TableState.DIVERGED, Standing.SET_ASIDE, "Other words.", SET_ASIDE);
    store("c", TableState.DIVERGED, Standing.RELEASED, "Its sink was released.", OUT_OF_SCOPE);
    store("d", TableState.DIVERGED, Standing.REPLICATED, null, "{damaged");
    assertThat(repository.tables().statuses(false))
        .extracting(TableStatus::standing)
        .containsExactly(
            Standing.REPLICATED, Standing.SET_ASIDE, Standing.RELEASED, Standing.REPLICATED);

    repository.release();

    assertThat(repository.checkpoint().read().orElseThrow().released()).isTrue();
    assertThat(repository.tables().statuses(false))
        .extracting(TableStatus::standing)
        .containsExactly(
            Standing.RELEASED_WITH_SINK,
            Standing.RELEASED_WITH_SINK,
            Standing.RELEASED,
            Standing.RELEASED_WITH_SINK);
  }

  @Test
  void aTableWithoutItsDetailIsNotTakenForOneOfAReleasedSink() throws SQLException {
    store("a", TableState.DIVERGED, Standing.RELEASED, null, "{damaged");

    assertThat(repository.tables().statuses(false))
        .extracting(TableStatus::standing)
        .containsExactly(Standing.RELEASED);
  }

  @Test
  void aMissingStateTableIsDamage() throws SQLException {
    Queries.execute(connection, "DROP TABLE " + database + ".table_detail");

    assertThatThrownBy(() -> repository.tables().statuses(false))
        .hasMessageContaining("is damaged");
  }

  @Test
  void readsWhatItHasWrittenAndTheDetailOnlyOnRequest() throws SQLException {
    TableStatus stored = store("a", TableState.VERIFIED, Standing.REPLICATED, null, FOLLOWING);

    assertThat(repository.tables().statuses(false)).containsExactly(stored);
    assertThat(repository.tables().statuses(true))
        .extracting(TableStatus::detail)
        .containsExactly(new TableStatus.Detail(3, false));
  }

  @Test
  void aTableHasOneOwnerUntilThatOneIsReleased() throws SQLException {
    TableId table = store("a", TableState.COPIED, Standing.REPLICATED, null, FOLLOWING).target();
    TableStore other =
        new StateRepository(connection, new SinkIdentity(database, "other")).tables();

    assertThatThrownBy(() -> other.claim(List.of(table))).hasMessageContaining("is owned by sink");
    repository.release();
    other.claim(List.of(table));
    assertThat(repository.tables().details()).isEmpty();
  }

  @Test
  void anEarlierEpochCannotSaveAndAnEditedCheckpointIsNotIntact() throws SQLException {
    CheckpointStore checkpoint = repository.checkpoint();
    long epoch = checkpoint.raiseEpoch().epoch();
    assertThat(checkpoint.save(Checkpoint.NONE, null, epoch - 1, -1)).isFalse();
    assertThat(checkpoint.save(Checkpoint.NONE, null, epoch, -1)).isTrue();
    assertThat(checkpoint.read().orElseThrow().parseIfIntact()).isEqualTo(Checkpoint.NONE);

    Queries.execute(connection, "UPDATE " + database + ".checkpoint SET kafka_offset = 7");

    assertThatThrownBy(checkpoint.read().orElseThrow()::parseIfIntact)
        .hasMessage("its checkpoint was edited");
  }

  @Test
  void storesManyTablesInAFewStatementsAndNeverAnotherSinksRow() throws SQLException {
    List<TableStore.Update> tables =
        IntStream.range(0, 450)
            .mapToObj(
                i ->
                    new TableStore.Update(
                        status("t" + i, TableState.COPIED, Standing.REPLICATED, "it's " + i),
                        FOLLOWING))
            .toList();
    List<TableId> names = tables.stream().map(table -> table.status().target()).toList();
    long before = statements();

    repository.tables().claim(names);
    repository.tables().update(tables);

    assertThat(statements() - before).isLessThan(15);
    assertThat(repository.tables().statuses(false))
        .containsExactlyInAnyOrderElementsOf(
            tables.stream().map(TableStore.Update::status).toList());
    assertThat(new StateDatabases(connection).ownersOf(Set.copyOf(names))).hasSize(450);
    assertThat(new StateDatabases(connection).ownersOf(Set.of(names.get(7)))).hasSize(1);

    TableStore other =
        new StateRepository(connection, new SinkIdentity(database, "other")).tables();
    assertThatThrownBy(() -> other.update(tables))
        .hasMessageContaining("`t0` in table_status is gone");
    assertThatThrownBy(() -> other.claim(List.of(new TableId(database, "free"), names.get(7))))
        .hasMessageContaining("`t7` is owned by sink");
  }

  private long statements() throws SQLException {
    return Queries.list(connection, "SHOW SESSION STATUS LIKE 'Questions'", row -> row.getLong(2))
        .get(0);
  }

  private TableStatus store(
      String name, TableState state, Standing standing, String reason, String detail)
      throws SQLException {
    TableStatus status = status(name, state, standing, reason);
    repository.tables().claim(List.of(status.target()));
    repository.tables().update(List.of(new TableStore.Update(status, detail)));
    return status;
  }

  private TableStatus status(String name, TableState state, Standing standing, String reason) {
    return new TableStatus(
        new TableId(database, name),
        new TableId("shop", name),
        state,
        standing,
        reason,
        1,
        2,
        3,
        Instant.ofEpochMilli(1_700_000_000_123L),
        4,
        5,
        TableStatus.Detail.UNREAD);
  }
}
