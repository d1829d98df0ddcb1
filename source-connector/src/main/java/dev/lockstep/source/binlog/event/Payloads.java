package dev.lockstep.source.binlog.event;

import com.github.luben.zstd.RecyclingBufferPool;
import com.github.luben.zstd.ZstdInputStreamNoFinalizer;
import dev.lockstep.common.value.ByteReader;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;

/** Unpacks compressed transactions one event at a time, so that none is ever inflated whole. */
final class Payloads {
  private static final int END_OF_HEADER = 0;
  private static final int COMPRESSION = 2;
  private static final int ZSTD = 0;
  private static final int NONE = 255;

  interface Handler {
    void accept(Event inner) throws InterruptedException;
  }

  private final ReadBuffer buffer = new ReadBuffer();

  /** The inner events have no checksums and no offsets. */
  void unpack(Event payload, Handler handler) throws InterruptedException {
    try (InputStream in = open(payload.body())) {
      while (buffer.fill(in, Event.HEADER)) {
        long size = Event.sizeAt(buffer.bytes(), buffer.at());
        if (size > Event.LARGEST || !buffer.fill(in, (int) size)) {
          break;
        }
        Event inner = new Event(buffer.bytes(), buffer.at(), buffer.at() + (int) size);
        buffer.consume((int) size);
        handler.accept(inner);
      }
    } catch (IOException e) {
      throw ByteReader.damaged("it cannot be decompressed (" + e.getMessage() + ")");
    }
    if (buffer.available() > 0) {
      throw ByteReader.damaged("its compressed events are cut short");
    }
  }

  private static InputStream open(ByteReader payload) throws IOException {
    long compression = NONE;
    for (long field = payload.packed(); field != END_OF_HEADER; field = payload.packed()) {
      long length = payload.packed();
      if (field == COMPRESSION) {
        compression = payload.packed();
      } else {
        payload.take(length);
      }
    }
    InputStream in =
        new ByteArrayInputStream(payload.array(), payload.position(), payload.remaining());
    if (compression == ZSTD) {
      return new ZstdInputStreamNoFinalizer(in, RecyclingBufferPool.INSTANCE);
    }
    if (compression != NONE) {
      throw new IOException("unknown algorithm; set binlog_transaction_compression=OFF");
    }
    return in;
  }
}
