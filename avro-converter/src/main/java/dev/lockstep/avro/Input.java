package dev.lockstep.avro;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.Arrays;
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.DecoderFactory;

/** One record's bytes. A length is checked against what is left before anything is allocated. */
final class Input {
  private byte[] bytes = new byte[0];
  private BinaryDecoder decoder = DecoderFactory.get().binaryDecoder(bytes, null);

  void open(byte[] record, int from) {
    bytes = record;
    decoder = DecoderFactory.get().binaryDecoder(record, from, record.length - from, decoder);
  }

  BinaryDecoder decoder() {
    return decoder;
  }

  int remaining() throws IOException {
    return decoder.inputStream().available();
  }

  /** Reads the index of a union's branch or an enum's symbol, and checks its range. */
  int choice(int choices) throws IOException {
    int index = decoder.readInt();
    if (index < 0 || index >= choices) {
      throw new IOException("An index is out of range");
    }
    return index;
  }

  String string() throws IOException {
    int length = decoder.readInt();
    return new String(bytes, skip(length), length, UTF_8);
  }

  byte[] bytes() throws IOException {
    return fixed(decoder.readInt());
  }

  byte[] fixed(int length) throws IOException {
    int from = skip(length);
    return Arrays.copyOfRange(bytes, from, from + length);
  }

  private int skip(int length) throws IOException {
    int remaining = remaining();
    if (length < 0 || length > remaining) {
      throw new IOException("A length is out of range");
    }
    decoder.skipFixed(length);
    return bytes.length - remaining;
  }
}
