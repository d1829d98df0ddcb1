package dev.lockstep.source.binlog.client;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.github.shyiko.mysql.binlog.network.AuthenticationException;
import com.github.shyiko.mysql.binlog.network.protocol.command.CommandUtils;
import com.mysql.cj.exceptions.CJException;
import com.mysql.cj.protocol.ExportControlled;
import com.mysql.cj.protocol.Security;
import java.security.DigestException;
import java.util.Arrays;

/** A password's UTF-8 bytes, encoded as each of MySQL's authentication plugins expects. */
final class AuthScrambles {
  private final byte[] password;

  AuthScrambles(String password) {
    this.password = password.getBytes(UTF_8);
  }

  boolean isEmpty() {
    return password.length == 0;
  }

  byte[] clear() {
    return Arrays.copyOf(password, password.length + 1);
  }

  /** For mysql_native_password. */
  byte[] sha1(byte[] nonce) {
    return isEmpty() ? password : Security.scramble411(password, nonce);
  }

  /** For caching_sha2_password. */
  byte[] sha2(byte[] nonce) throws AuthenticationException {
    try {
      return isEmpty() ? password : Security.scrambleCachingSha2(password, nonce);
    } catch (DigestException e) {
      throw new AuthenticationException("the password cannot be hashed: " + e.getMessage());
    }
  }

  /**
   * @param keyPacket a marker byte, and the server's RSA key in PEM
   */
  byte[] encrypted(byte[] nonce, byte[] keyPacket) throws AuthenticationException {
    String pem = new String(keyPacket, 1, keyPacket.length - 1, US_ASCII);
    try {
      return ExportControlled.encryptWithRSAPublicKey(
          CommandUtils.xor(clear(), nonce), ExportControlled.decodeRSAPublicKey(pem));
    } catch (CJException | IllegalArgumentException e) {
      throw new AuthenticationException("the password cannot be encrypted: " + e.getMessage());
    }
  }
}
