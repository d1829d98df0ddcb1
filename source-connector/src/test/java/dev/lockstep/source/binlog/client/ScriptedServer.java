package dev.lockstep.source.binlog.client;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.Socket;
import java.net.SocketAddress;

/** A socket in memory that plays a server's packets. Each character of a string is one byte. */
final class ScriptedServer extends Socket {
  static final char LATIN1 = 8;
  static final String NONCE = "abcdefghijklmnopqrst";
  private static final String GREETING =
      "\n8.4.2\0"
          + "\1\0\0\0"
          + NONCE.substring(0, 8)
          + "\0"
          + "\377\367"
          + LATIN1
          + "\2\0"
          + "\0".repeat(13)
          + NONCE.substring(8)
          + "\0"
          + "mysql_native_password\0";

  int connects;
  private final StringBuilder script = new StringBuilder();
  private final ByteArrayOutputStream received = new ByteArrayOutputStream();

  ScriptedServer() {
    reply(0, GREETING);
  }

  ScriptedServer reply(int sequence, String payload) {
    script.append((char) payload.length()).append("\0\0").append((char) sequence).append(payload);
    return this;
  }

  ScriptedServer xidEvent(String checksum) {
    char size = (char) (19 + 8 + checksum.length());
    String header = "\0\0\0\0" + "\20" + "\1\0\0\0" + size + "\0\0\0" + "\0".repeat(6);
    return reply(1, "\0" + header + "\0".repeat(8) + checksum);
  }

  String received() {
    return received.toString(ISO_8859_1);
  }

  @Override
  public void connect(SocketAddress address, int timeout) {
    connects++;
  }

  @Override
  public boolean isConnected() {
    return true;
  }

  @Override
  public InetAddress getInetAddress() {
    return InetAddress.getLoopbackAddress();
  }

  @Override
  public InputStream getInputStream() {
    return new ByteArrayInputStream(script.toString().getBytes(ISO_8859_1));
  }

  @Override
  public OutputStream getOutputStream() {
    return received;
  }
}
