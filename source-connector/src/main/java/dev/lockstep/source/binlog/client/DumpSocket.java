package dev.lockstep.source.binlog.client;

import com.mysql.cj.conf.DefaultPropertySet;
import com.mysql.cj.exceptions.CJException;
import com.mysql.cj.protocol.ExportControlled;
import com.mysql.cj.protocol.a.NativeSocketConnection;
import dev.lockstep.common.mysql.Endpoint;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketAddress;
import java.net.SocketException;
import java.security.GeneralSecurityException;
import java.time.Duration;
import javax.net.ssl.SSLException;

/**
 * The socket that the binlog library is given. It is connected beforehand, so that each of a host's
 * addresses is tried. Connector/J does its TLS, so that the binlog connection and the JDBC
 * connections accept the same certificates.
 */
final class DumpSocket extends Socket {
  private final Endpoint endpoint;
  private final Socket plain;
  private InputStream in;
  private OutputStream out;
  private boolean secured;

  private DumpSocket(Endpoint endpoint, Socket plain) throws IOException {
    this.endpoint = endpoint;
    this.plain = plain;
    this.in = plain.getInputStream();
    this.out = plain.getOutputStream();
  }

  /** Connects to the first of the host's addresses that answers. */
  static DumpSocket open(Endpoint endpoint) throws IOException {
    int timeout = (int) Endpoint.CONNECT_TIMEOUT.toMillis();
    IOException failure = new IOException(endpoint.host() + " has no address");
    for (InetAddress address : InetAddress.getAllByName(endpoint.host())) {
      Socket plain = new Socket();
      try {
        plain.setTcpNoDelay(true);
        plain.setKeepAlive(true);
        plain.setSoTimeout(timeout);
        plain.connect(new InetSocketAddress(address, endpoint.port()), timeout);
        return new DumpSocket(endpoint, plain);
      } catch (IOException e) {
        plain.close();
        failure = e;
      }
    }
    throw failure;
  }

  /** Does the TLS handshake, and verifies the server's certificate as database.ssl.mode asks. */
  void secure() throws IOException {
    try {
      Socket tls =
          ExportControlled.performTlsHandshake(plain, new DriverSettings(endpoint), null, null);
      in = tls.getInputStream();
      out = tls.getOutputStream();
      secured = true;
    } catch (CJException e) {
      throw new SSLException(e.getMessage(), new GeneralSecurityException(e));
    }
  }

  boolean isSecured() {
    return secured;
  }

  @Override
  public void connect(SocketAddress address, int timeout) {}

  @Override
  public InputStream getInputStream() {
    return new InputStream() {
      @Override
      public int read() throws IOException {
        return in.read();
      }

      @Override
      public int read(byte[] bytes, int from, int length) throws IOException {
        return in.read(bytes, from, length);
      }
    };
  }

  @Override
  public OutputStream getOutputStream() {
    return new OutputStream() {
      @Override
      public void write(int b) throws IOException {
        out.write(b);
      }

      @Override
      public void write(byte[] bytes, int from, int length) throws IOException {
        out.write(bytes, from, length);
      }
    };
  }

  void setReadTimeout(Duration limit) throws SocketException {
    plain.setSoTimeout((int) limit.toMillis());
  }

  @Override
  public boolean isClosed() {
    return plain.isClosed();
  }

  /** Safe from any thread. It sends no TLS close_notify, which could wait on a silent server. */
  @Override
  public synchronized void close() throws IOException {
    plain.close();
    super.close();
  }

  /** The form in which Connector/J's handshake takes the host and the TLS settings. */
  private static final class DriverSettings extends NativeSocketConnection {
    DriverSettings(Endpoint endpoint) {
      host = endpoint.host();
      port = endpoint.port();
      propertySet = new DefaultPropertySet();
      propertySet.initializeProperties(endpoint.driverProperties());
    }
  }
}
