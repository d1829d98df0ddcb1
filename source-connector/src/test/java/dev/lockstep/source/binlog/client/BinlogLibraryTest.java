package dev.lockstep.source.binlog.client;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.github.shyiko.mysql.binlog.BinaryLogClient;
import com.github.shyiko.mysql.binlog.event.Event;
import com.github.shyiko.mysql.binlog.event.deserialization.EventDeserializer;
import com.github.shyiko.mysql.binlog.io.ByteArrayInputStream;
import com.github.shyiko.mysql.binlog.network.AuthenticationException;
import com.github.shyiko.mysql.binlog.network.DefaultSSLSocketFactory;
import com.github.shyiko.mysql.binlog.network.protocol.command.DumpBinaryLogCommand;
import dev.lockstep.common.position.FilePosition;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.logging.Level;
import java.util.logging.Logger;
import org.junit.jupiter.api.Test;

/**
 * Each test pins a behaviour of the plain library that this package works around. When an upgrade
 * makes one fail, the workaround that it names can go. The build runs them with a default charset
 * of US-ASCII, as on a worker without a locale.
 */
class BinlogLibraryTest {
  private static final Logger LIBRARY_LOG = Logger.getLogger(PlainClient.class.getName());
  private static final String OK = "\0\0\0\2\0\0\0";

  static {
    LIBRARY_LOG.setLevel(Level.OFF);
  }

  private final ScriptedServer server = new ScriptedServer();
  private final PlainClient client = new PlainClient();
  private final List<Event> events = new ArrayList<>();

  /** {@link LoginChannel} writes them again in UTF-8. */
  @Test
  void sendsCredentialsInTheJvmsCharset() throws IOException {
    server.reply(2, OK);
    client.connect();

    assertThat(server.received()).contains("j?rg\0");
  }

  /** {@link LoginChannel} declares utf8mb4. */
  @Test
  void declaresTheServersCollationAsItsOwn() throws IOException {
    server.reply(2, OK);
    client.connect();

    int collationAt = 4 + 8;
    assertThat(server.received().charAt(collationAt)).isEqualTo(ScriptedServer.LATIN1);
  }

  /** {@link LoginChannel} refuses that. */
  @Test
  void sendsAClearPasswordWithoutTls() throws IOException {
    server.reply(2, "\376mysql_clear_password\0").reply(4, OK);
    client.connect();

    assertThat(server.received()).contains("secret");
  }

  /** {@link LoginChannel} answers for it. */
  @Test
  void doesNotKnowSha256Password() {
    server.reply(2, "\376sha256_password\0" + ScriptedServer.NONCE + "\0");

    assertThatThrownBy(client::connect)
        .isInstanceOf(AuthenticationException.class)
        .hasMessageContaining("sha256_password");
  }

  /** {@link DumpClient} puts the {@link LoginChannel} in place there, for want of another hook. */
  @Test
  void checksTheGreetingBeforeItSendsAnything() throws IOException {
    server.reply(2, OK);
    client.connect();

    assertThat(client.sentBeforeEachCheck).first().isEqualTo("");
  }

  /** {@link DumpSocket} ignores the call, having tried each of the host's addresses. */
  @Test
  void connectsTheSocketItselfToOneAddress() throws IOException {
    server.reply(2, OK);
    client.connect();

    assertThat(server.connects).isEqualTo(1);
  }

  /** {@link DumpSocket} has Connector/J shake hands. */
  @Test
  void speaksNoTls13() throws IOException {
    assertThat(new DefaultSSLSocketFactory().createSocket(server).getEnabledProtocols())
        .doesNotContain("TLSv1.3");
  }

  /** {@link DumpClient} writes the name in UTF-8. */
  @Test
  void sendsAFileNameInTheJvmsCharset() throws IOException {
    byte[] command = new DumpBinaryLogCommand(1, "büro.000001", 4).toByteArray();

    assertThat(new String(command, ISO_8859_1)).endsWith("b?ro.000001");
  }

  /** {@link DumpClient#requestedOffset} starts from the file's top instead. */
  @Test
  void cutsAnOffsetPast4GiBWithoutAWord() throws IOException {
    assertThat(new DumpBinaryLogCommand(1, "b.1", (1L << 32) + 157).toByteArray())
        .isEqualTo(new DumpBinaryLogCommand(1, "b.1", 157).toByteArray());
    assertThat(DumpClient.requestedOffset(new FilePosition("b.1", (1L << 32) + 157)))
        .isEqualTo(FilePosition.FIRST_EVENT);
  }

  /** {@link RawEvents} takes the bytes, so that the checksum can be verified. */
  @Test
  void verifiesNoChecksum() throws IOException {
    server.reply(2, OK).xidEvent("junk");
    client.registerEventListener(events::add);
    client.connect();

    assertThat(events).hasSize(1);
  }

  /** {@link RawEvents} stops at the first failure. */
  @Test
  void skipsAnEventThatItCannotDecode() throws IOException {
    server.reply(2, OK).xidEvent("").xidEvent("");
    client.setEventDeserializer(
        new EventDeserializer() {
          private int seen;

          @Override
          public Event nextEvent(ByteArrayInputStream in) throws IOException {
            Event event = super.nextEvent(in);
            if (seen++ == 0) {
              throw new IOException("damaged");
            }
            return event;
          }
        });
    client.registerEventListener(events::add);
    client.connect();

    assertThat(events).hasSize(1);
  }

  /**
   * {@link DumpConnection} carries the exception past the library, and {@link EventInput} ends its
   * loop.
   */
  @Test
  void goesOnAfterAListenerHasThrown() throws IOException {
    server.reply(2, OK).xidEvent("").xidEvent("");
    client.registerEventListener(
        event -> {
          events.add(event);
          throw new IllegalStateException();
        });
    client.connect();

    assertThat(events).hasSize(2);
  }

  /** {@link RawEvents} listens for it. */
  @Test
  void tellsOnlyLifecycleListenersOfAnErrorInTheStream() throws IOException {
    server.reply(2, OK).reply(1, "\377\324\4#HY000Could not find first log file");
    List<Exception> failures = new ArrayList<>();
    client.registerLifecycleListener(
        new BinaryLogClient.AbstractLifecycleListener() {
          @Override
          public void onCommunicationFailure(BinaryLogClient source, Exception e) {
            failures.add(e);
          }
        });
    client.connect();

    assertThat(failures)
        .extracting(Exception::getMessage)
        .containsExactly("Could not find first log file");
  }

  /** The library with none of the workarounds, and no queries between login and dump. */
  private final class PlainClient extends BinaryLogClient {
    final List<String> sentBeforeEachCheck = new ArrayList<>();

    PlainClient() {
      super("127.0.0.1", 1, "jörg", "secret");
      setSocketFactory(() -> server);
      setKeepAlive(false);
      setConnectTimeout(0);
      setBinlogFilename("binlog.000001");
    }

    @Override
    protected void checkError(byte[] packet) throws IOException {
      sentBeforeEachCheck.add(server.received());
      super.checkError(packet);
    }

    @Override
    protected void setupConnection() {}
  }
}
