package dev.lockstep.source.binlog.event;

import static dev.lockstep.source.binlog.event.FakeBinlog.UUID;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.ddl.LoggedStatement;
import dev.lockstep.common.position.FilePosition;
import dev.lockstep.common.position.GtidSet;
import dev.lockstep.common.position.Position;
import dev.lockstep.common.table.Layout;
import dev.lockstep.common.table.TableId;
import dev.lockstep.common.value.Row;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TransactionAssemblerTest implements BinlogListener {
  private static final String XID = "X'61',X'',1";
  private static final long FOUR_GIB = 1L << 32;

  private final List<String> calls = new ArrayList<>();
  private final List<Boundary> boundaries = new ArrayList<>();
  private final FakeBinlog log = FakeBinlog.from(4, true);
  private boolean captured = true;
  private RuntimeException rowFailure;
  private XaTransactions xa = new XaTransactions(false, List.of());

  @ParameterizedTest
  @ValueSource(strings = {"ROLLBACK", "ROLLBACK TO `s`"})
  void refusesARollbackAfterCapturedRows(String rollback) {
    log.gtid(1).query("BEGIN").query("SAVEPOINT `s`").insert(1).query(rollback);
    assertRefused("ROLLBACK", "before transaction " + UUID + ":1");
  }

  @Test
  void passesARollbackOfOtherTables() throws Exception {
    captured = false;
    log.gtid(1).query("BEGIN").insert(1).query("ROLLBACK TO `s`").query("ROLLBACK");
    read(GtidSet.EMPTY, log);
    assertThat(calls).containsExactly("begin", "commit");
  }

  @ParameterizedTest
  @ValueSource(strings = {"XA START X'61'", "XA END X'61'", "XA COMMIT X'61'", "XA ROLLBACK X'61'"})
  void refusesEachXaStatement(String xa) {
    log.gtid(1).query(xa);
    assertRefused("XA transaction");
  }

  @Test
  void refusesAnXaPrepareEvent() {
    log.gtid(1).query("BEGIN").add(Event.XA_PREPARE, 0, new byte[13]);
    assertRefused("XA transaction");
  }

  @Test
  void passesXaOnOtherTablesAndRemembersItsPrepareAtEachBoundary() throws Exception {
    captured = false;
    xa = new XaTransactions(true, List.of());
    read(GtidSet.EMPTY, prepare(log));
    List<String> prepared = boundaries.get(boundaries.size() - 1).preparedXa();
    assertThat(prepared).hasSize(1);
    xa = new XaTransactions(true, prepared);
    read(GtidSet.EMPTY, FakeBinlog.from(4, true).gtid(2).query("XA COMMIT " + XID));
    assertThat(calls).containsExactly("begin", "commit", "begin", "commit");
    assertThat(boundaries.get(boundaries.size() - 1).preparedXa()).isEmpty();
  }

  @Test
  void refusesXaOnACapturedTableBeforeItsFirstRow() {
    xa = new XaTransactions(true, List.of());
    prepare(log);
    assertRefused("XA");
    assertThat(calls).doesNotContain("row");
  }

  @Test
  void refusesTheCommitOfAnXaTransactionThatItHasNotSeenPrepared() {
    xa = new XaTransactions(true, List.of());
    log.gtid(1).query("XA COMMIT " + XID);
    assertRefused("XA");
  }

  private static FakeBinlog prepare(FakeBinlog binlog) {
    return binlog
        .gtid(1)
        .query("XA START " + XID)
        .insert(1)
        .query("XA END " + XID)
        .add(Event.XA_PREPARE, 0, new byte[13]);
  }

  @Test
  void refusesAnIncident() {
    log.gtid(1).add(Event.INCIDENT, 0, new byte[3]);
    assertRefused("incident");
  }

  @Test
  void refusesAnUnknownEventUnlessItIsMarkedIgnorable() {
    log.add(98, 0x80, new byte[3]).add(99, 0, new byte[3]);
    assertRefused("unknown type 99");
  }

  @Test
  void refusesAnAnonymousTransactionByGtid() {
    log.add(Event.ANONYMOUS_GTID, 0, new byte[49]);
    assertRefused("gtid_mode=ON");
  }

  @Test
  void refusesAGroupThatNeverEnds() {
    log.gtid(1).query("BEGIN").insert(1).gtid(2).query("BEGIN").xid();
    assertRefused("whole transactions");
  }

  @Test
  void refusesAMissingEvent() {
    log.gtid(1).query("BEGIN").insert(1).insert(2).xid();
    log.events.remove(5);
    assertRefused("does not start where");
  }

  @Test
  void countsOffsetsPastFourGib() throws Exception {
    FakeBinlog large = FakeBinlog.from(FOUR_GIB - 100, true).gtid(1).query("BEGIN").insert(1).xid();
    read(new FilePosition("binlog.000001", FOUR_GIB - 100), large);
    assertThat(large.offset).isGreaterThan(FOUR_GIB);
    assertThat(boundaries.get(1).position()).hasToString("binlog.000001:" + large.offset);
  }

  @Test
  void reachesAStartThatTheServerCouldNotBeAskedFor() throws Exception {
    log.gtid(1).query("BEGIN").insert(1).xid();
    FilePosition start = new FilePosition("binlog.000001", log.offset);
    read(start, log.gtid(2).query("BEGIN").insert(2).xid());
    assertThat(calls).containsExactly("begin", "row", "commit");
    assertThat(boundaries.get(0).position()).isEqualTo(start);
  }

  @Test
  void letsAListenersRefusalOutUnchanged() {
    rowFailure = new Refusal("from the listener");
    log.gtid(1).compressed(inner -> inner.query("BEGIN").insert(1).xid());
    assertThatThrownBy(() -> read(GtidSet.EMPTY, log)).isSameAs(rowFailure);
  }

  @Test
  void refusesEveryChangedBitWhereThereAreChecksums() {
    List<byte[]> events = sample(true).events;
    for (byte[] event : events.subList(2, events.size())) {
      for (int bit = 0; bit < 8 * event.length; bit += 3) {
        event[bit / 8] ^= (byte) (1 << (bit % 8));
        assertThatThrownBy(() -> read(GtidSet.EMPTY, events)).isInstanceOf(Refusal.class);
        event[bit / 8] ^= (byte) (1 << (bit % 8));
      }
    }
  }

  @Test
  void randomDamageWithoutChecksumsEndsInARefusalOrNothing() throws Exception {
    List<byte[]> sound = sample(false).events;
    read(GtidSet.EMPTY, sound);
    assertThat(calls).filteredOn("commit"::equals).hasSize(3);

    Random random = new Random(7);
    int refused = 0;
    for (int round = 0; round < 5_000; round++) {
      List<byte[]> events = sound.stream().map(byte[]::clone).toList();
      for (int changes = 1 + random.nextInt(3); changes > 0; changes--) {
        byte[] event = events.get(random.nextInt(events.size()));
        event[random.nextInt(event.length)] = (byte) random.nextInt();
      }
      try {
        read(round % 2 == 0 ? GtidSet.EMPTY : new FilePosition("binlog.000001", 4), events);
      } catch (Refusal e) {
        refused++;
      }
    }
    assertThat(refused).isBetween(1_000, 4_999);
  }

  private static FakeBinlog sample(boolean checksums) {
    FakeBinlog sample = FakeBinlog.from(4, checksums).gtid(1).query("CREATE TABLE t (a INT)");
    sample.gtid(2).query("BEGIN").insert(1).xid().heartbeat();
    return sample.gtid(3).compressed(inner -> inner.query("BEGIN").insert(2).insert(3).xid());
  }

  private void assertRefused(String... words) {
    assertThatThrownBy(() -> read(GtidSet.EMPTY, log))
        .isInstanceOf(Refusal.class)
        .hasMessageContainingAll(words)
        .hasMessageContainingAll("binlog.000001:", "reset the connector's offsets");
    assertThat(calls).doesNotContain("commit");
  }

  private void read(Position from, FakeBinlog binlog) throws InterruptedException {
    read(from, binlog.events);
  }

  private void read(Position from, List<byte[]> events) throws InterruptedException {
    TransactionAssembler assembler =
        new TransactionAssembler(from, new TableMaps(id -> "binary", table -> captured), this, xa);
    for (byte[] event : events) {
      assembler.accept(new Event(event, 0, event.length));
    }
  }

  @Override
  public void begin(Position id, long commitMillis) {
    calls.add("begin");
  }

  @Override
  public void row(Layout layout, Row before, Row after, boolean cascades) {
    if (rowFailure != null) {
      throw rowFailure;
    }
    calls.add("row");
  }

  @Override
  public void unreadable(TableId table, String reason, boolean cascades) {
    calls.add("unreadable");
  }

  @Override
  public void statement(LoggedStatement statement) {
    calls.add("statement");
  }

  @Override
  public void commit(Boundary end) {
    calls.add("commit");
    boundaries.add(end);
  }

  @Override
  public void idle(Boundary at, boolean caughtUp) {
    boundaries.add(at);
  }
}
