package dev.lockstep.source.snapshot;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.security.GeneralSecurityException;
import javax.crypto.Cipher;
import javax.crypto.CipherInputStream;
import javax.crypto.CipherOutputStream;
import javax.crypto.KeyGenerator;
import javax.crypto.SecretKey;
import javax.crypto.spec.IvParameterSpec;

/**
 * A temporary file that is written once and then read. Its key exists only in this object, so what
 * stays on the disk is unreadable. On Unix the file is also unlinked as it is opened.
 *
 * <p>Counter mode holds no byte back, so a flush writes everything. Each key encrypts one stream,
 * so its counter may start at zero.
 */
final class EncryptedFile implements AutoCloseable {
  private static final int BUFFER_BYTES = 1 << 16;

  private final Cipher decrypting;
  private final FileChannel file;
  private final OutputStream out;

  EncryptedFile(Path directory) throws IOException {
    Cipher encrypting;
    try {
      KeyGenerator keys = KeyGenerator.getInstance("AES");
      keys.init(256);
      SecretKey key = keys.generateKey();
      encrypting = cipher(Cipher.ENCRYPT_MODE, key);
      decrypting = cipher(Cipher.DECRYPT_MODE, key);
    } catch (GeneralSecurityException e) {
      throw new IOException("this JVM cannot encrypt with AES in counter mode", e);
    }
    file =
        FileChannel.open(
            Files.createTempFile(directory, "lockstep-", ".rows"),
            StandardOpenOption.READ,
            StandardOpenOption.WRITE,
            StandardOpenOption.DELETE_ON_CLOSE);
    out =
        new BufferedOutputStream(
            new CipherOutputStream(Channels.newOutputStream(file), encrypting), BUFFER_BYTES);
  }

  private static Cipher cipher(int mode, SecretKey key) throws GeneralSecurityException {
    Cipher cipher = Cipher.getInstance("AES/CTR/NoPadding");
    cipher.init(mode, key, new IvParameterSpec(new byte[cipher.getBlockSize()]));
    return cipher;
  }

  /** The stream to the file's end. The caller flushes it, and does not close it. */
  OutputStream append() {
    return out;
  }

  /** All that was flushed. It may be called once, after the last write. */
  InputStream read() throws IOException {
    // CipherInputStream reads in small pieces and decrypts slowly byte by byte, so both of its
    // sides are buffered.
    InputStream stored =
        new BufferedInputStream(Channels.newInputStream(file.position(0)), BUFFER_BYTES);
    return new BufferedInputStream(new CipherInputStream(stored, decrypting), BUFFER_BYTES);
  }

  long size() throws IOException {
    return file.size();
  }

  @Override
  public void close() throws IOException {
    file.close();
  }
}
