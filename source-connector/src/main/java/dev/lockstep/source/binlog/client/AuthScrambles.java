package dev.lockstep.source.binlog.client;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.github.shyiko.mysql.binlog.network.AuthenticationException;
import com.github.shyiko.mysql.binlog.network.protocol.command.CommandUtils;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.security.spec.X509EncodedKeySpec;
import java.util.Arrays;
import java.util.Base64;
import javax.crypto.Cipher;

/** The forms in which MySQL's plugins take a password, made from its UTF-8 bytes. */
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
  byte[] sha1(byte[] nonce) throws AuthenticationException {
    byte[] once = hash("SHA-1", password);
    return masked(once, hash("SHA-1", nonce, hash("SHA-1", once)));
  }

  /** For caching_sha2_password. */
  byte[] sha2(byte[] nonce) throws AuthenticationException {
    byte[] once = hash("SHA-256", password);
    return masked(once, hash("SHA-256", hash("SHA-256", once), nonce));
  }

  /**
   * @param keyPacket a marker byte, and the server's RSA key in PEM
   */
  byte[] encrypted(byte[] nonce, byte[] keyPacket) throws AuthenticationException {
    String pem = new String(keyPacket, 1, keyPacket.length - 1, US_ASCII);
    try {
      byte[] key = Base64.getMimeDecoder().decode(pem.replaceAll("-----[A-Z ]+-----", ""));
      Cipher rsa = Cipher.getInstance("RSA/ECB/OAEPWithSHA-1AndMGF1Padding");
      rsa.init(
          Cipher.ENCRYPT_MODE,
          KeyFactory.getInstance("RSA").generatePublic(new X509EncodedKeySpec(key)));
      return rsa.doFinal(CommandUtils.xor(clear(), nonce));
    } catch (GeneralSecurityException | IllegalArgumentException e) {
      throw new AuthenticationException("the password cannot be encrypted: " + e.getMessage());
    }
  }

  private byte[] masked(byte[] hash, byte[] mask) {
    return isEmpty() ? new byte[0] : CommandUtils.xor(hash, mask);
  }

  private static byte[] hash(String algorithm, byte[]... parts) throws AuthenticationException {
    try {
      MessageDigest digest = MessageDigest.getInstance(algorithm);
      for (byte[] part : parts) {
        digest.update(part);
      }
      return digest.digest();
    } catch (NoSuchAlgorithmException e) {
      throw new AuthenticationException("the password cannot be hashed: " + e.getMessage());
    }
  }
}
