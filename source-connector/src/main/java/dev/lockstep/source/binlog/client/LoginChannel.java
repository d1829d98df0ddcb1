package dev.lockstep.source.binlog.client;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.github.shyiko.mysql.binlog.io.ByteArrayInputStream;
import com.github.shyiko.mysql.binlog.io.ByteArrayOutputStream;
import com.github.shyiko.mysql.binlog.network.AuthenticationException;
import com.github.shyiko.mysql.binlog.network.SSLSocketFactory;
import com.github.shyiko.mysql.binlog.network.protocol.GreetingPacket;
import com.github.shyiko.mysql.binlog.network.protocol.PacketChannel;
import com.github.shyiko.mysql.binlog.network.protocol.command.AuthenticateNativePasswordCommand;
import com.github.shyiko.mysql.binlog.network.protocol.command.AuthenticateSHA2Command;
import com.github.shyiko.mysql.binlog.network.protocol.command.AuthenticateSHA2RSAPasswordCommand;
import com.github.shyiko.mysql.binlog.network.protocol.command.ByteArrayCommand;
import com.github.shyiko.mysql.binlog.network.protocol.command.Command;
import com.github.shyiko.mysql.binlog.network.protocol.command.SSLRequestCommand;
import dev.lockstep.common.mysql.Endpoint;
import java.io.IOException;
import javax.net.ssl.HostnameVerifier;
import org.jspecify.annotations.Nullable;

/**
 * Corrects the binlog library's login packets, so that an account works as it does over JDBC. The
 * library encodes credentials in the JVM's charset, declares the server's charset as its own, sends
 * a clear password without TLS, and does not know sha256_password.
 */
final class LoginChannel extends PacketChannel {
  private static final int UTF8MB4 = 45;
  private static final int COLLATION_AT = 8;
  private static final int USER_AT = 32;
  private static final byte SWITCH_PLUGIN = (byte) 0xFE;
  private static final byte MORE_DATA = 1;
  private static final byte SEND_RSA_KEY = 1;

  private final DumpSocket socket;
  private final PacketChannel wire;
  private final String user;
  private final AuthScrambles password;
  private final boolean ascii;
  private byte[] nonce;
  private byte[] received = {};
  private boolean handshakeSent;

  LoginChannel(DumpSocket socket, PacketChannel wire, GreetingPacket greeting, Endpoint endpoint)
      throws IOException {
    super(socket);
    this.socket = socket;
    this.wire = wire;
    user = endpoint.user();
    password = new AuthScrambles(endpoint.password().value());
    ascii = US_ASCII.newEncoder().canEncode(user + endpoint.password().value());
    nonce = greeting.getScramble().getBytes(US_ASCII);
  }

  @Override
  public byte[] read() throws IOException {
    received = wire.read();
    if (received[0] != SWITCH_PLUGIN) {
      return received;
    }
    ByteArrayInputStream request = new ByteArrayInputStream(received);
    request.read(1);
    String plugin = request.readZeroTerminatedString();
    if (plugin.equals("mysql_clear_password") && !isSSL()) {
      throw new AuthenticationException(
          "the account's password would travel in clear; set database.ssl.mode to REQUIRED");
    }
    nonce = request.read(Math.max(0, request.available() - 1));
    return plugin.equals("sha256_password") ? answerSha256() : received;
  }

  private byte[] answerSha256() throws IOException {
    boolean clear = isSSL() || password.isEmpty();
    send(clear ? password.clear() : new byte[] {SEND_RSA_KEY});
    byte[] answer = wire.read();
    if (clear || answer[0] != MORE_DATA) {
      return answer;
    }
    send(password.encrypted(nonce, answer));
    return wire.read();
  }

  @Override
  public void write(Command command) throws IOException {
    if (command instanceof SSLRequestCommand request) {
      request.setCollation(UTF8MB4);
      wire.write(request);
    } else if (!handshakeSent) {
      handshakeSent = true;
      byte[] handshake = ascii ? command.toByteArray() : handshakeInUtf8(command);
      handshake[COLLATION_AT] = UTF8MB4;
      send(handshake);
    } else {
      send(ascii ? command.toByteArray() : answerInUtf8(command));
    }
  }

  private byte[] handshakeInUtf8(Command command) throws IOException {
    boolean sha2 = command instanceof AuthenticateSHA2Command;
    byte[] scramble = sha2 ? password.sha2(nonce) : password.sha1(nonce);
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    out.write(command.toByteArray(), 0, USER_AT);
    out.write((user + '\0').getBytes(UTF_8));
    out.write(scramble.length);
    out.write(scramble);
    out.writeZeroTerminatedString(sha2 ? "caching_sha2_password" : "mysql_native_password");
    return out.toByteArray();
  }

  private byte[] answerInUtf8(Command command) throws IOException {
    if (command instanceof AuthenticateSHA2Command) {
      return password.sha2(nonce);
    }
    if (command instanceof AuthenticateNativePasswordCommand) {
      return password.sha1(nonce);
    }
    if (command instanceof AuthenticateSHA2RSAPasswordCommand) {
      return password.encrypted(nonce, received);
    }
    // Without TLS, the only remaining command is the request for the server's RSA key.
    return isSSL() ? password.clear() : command.toByteArray();
  }

  private void send(byte[] payload) throws IOException {
    wire.write(new ByteArrayCommand(payload));
  }

  @Override
  public void upgradeToSSL(SSLSocketFactory factory, @Nullable HostnameVerifier verifier)
      throws IOException {
    socket.secure();
  }

  @Override
  public boolean isSSL() {
    return socket.isSecured();
  }

  /** The channel for what follows the login. */
  PacketChannel finish() {
    wire.authenticationComplete();
    return wire;
  }
}
