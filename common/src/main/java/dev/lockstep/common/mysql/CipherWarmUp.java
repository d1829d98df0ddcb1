package dev.lockstep.common.mysql;

import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.util.concurrent.atomic.AtomicBoolean;
import javax.crypto.Cipher;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.SecretKeySpec;

/**
 * Makes TLS fast from the first connection on. The JVM uses the processor's AES and GHASH
 * instructions only in code that its optimizing compiler has compiled, and it picks that code by
 * the number of calls. With TLS records of 16 KB, hundreds of megabytes would go through plain Java
 * first. Many tiny calls reach that number in a fraction of a second.
 */
final class CipherWarmUp {
  private static final int CALLS = 20_000;
  private static final AtomicBoolean DONE = new AtomicBoolean();

  private CipherWarmUp() {}

  static void once() {
    if (DONE.getAndSet(true)) {
      return;
    }
    try {
      Cipher cipher = Cipher.getInstance("AES/GCM/NoPadding");
      SecretKeySpec key = new SecretKeySpec(new byte[32], "AES");
      ByteBuffer nonce = ByteBuffer.allocate(12);
      for (int i = 0; i < CALLS; i++) {
        cipher.init(
            Cipher.ENCRYPT_MODE, key, new GCMParameterSpec(128, nonce.putInt(0, i).array()));
        cipher.doFinal(new byte[32]);
      }
    } catch (GeneralSecurityException e) {
      // This JVM lacks the cipher, so TLS will not use it and there is nothing to warm up.
    }
  }
}
