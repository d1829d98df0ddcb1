package dev.lockstep.common.wire;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.position.Position;
import dev.lockstep.common.stream.Message;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.io.SequenceInputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Enumeration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Cuts a large message into fragments, and puts one run's fragments together again. */
public final class Fragments {

  interface Output {
    void add(Message.Fragment fragment) throws InterruptedException;
  }

  private final Deque<byte[]> pieces = new ArrayDeque<>();

  /**
   * Returns the whole message with its last fragment, and otherwise null. A message whose first
   * fragment was not seen is skipped.
   */
  public @Nullable Message add(Message.Fragment fragment) {
    if (fragment.index() != pieces.size()) {
      pieces.clear();
      if (fragment.index() != 0) {
        return null;
      }
    }
    pieces.add(fragment.data());
    if (!fragment.last()) {
      return null;
    }
    try {
      InputStream whole = new SequenceInputStream(takePieces());
      return fragment.packed() ? only(PackReader.read(whole)) : Json.read(whole, Message.class);
    } catch (NewerFormat e) {
      throw e.refusal("A message that came in fragments");
    } catch (IllegalArgumentException e) {
      throw new Refusal(
          "A message that came in fragments cannot be read: %s. Only the Lockstep source may write to the topic. Move the sink's offset past the record to copy the tables again."
              .formatted(e.getMessage()));
    }
  }

  private static Message only(List<? extends Message> messages) {
    if (messages.size() > 1) {
      throw new IllegalArgumentException("it holds several");
    }
    return messages.get(0);
  }

  public void clear() {
    pieces.clear();
  }

  /** Each piece leaves the queue as it is read, so that its memory is freed early. */
  @SuppressWarnings("JdkObsolete") // SequenceInputStream takes nothing else.
  private Enumeration<InputStream> takePieces() {
    return new Enumeration<>() {
      @Override
      public boolean hasMoreElements() {
        return !pieces.isEmpty();
      }

      @Override
      public InputStream nextElement() {
        return new ByteArrayInputStream(pieces.remove());
      }
    };
  }

  /** Cuts the pack of this one message into pieces of up to {@code pieceBytes}. */
  static void split(Message message, int pieceBytes, Output out) throws InterruptedException {
    Cutter cutter = new Cutter(message, pieceBytes, out);
    try {
      PackWriter.stream(message, cutter);
      cutter.cut(true);
    } catch (IOException e) {
      if (Thread.interrupted()) {
        throw new InterruptedException();
      }
      throw new UncheckedIOException(e);
    }
  }

  private static final class Cutter extends OutputStream {
    private final @Nullable Position txn;
    private final long rowBytes;
    private final Output out;
    private final ByteBuffer piece;
    private int index;

    Cutter(Message message, int size, Output out) {
      boolean holdsRows = message instanceof Message.Change || message instanceof Message.Rows;
      this.rowBytes = holdsRows ? message.estimatedBytes() : 0;
      this.piece = ByteBuffer.allocate(size);
      this.txn = message instanceof Message.Transactional part ? part.txn() : null;
      this.out = out;
    }

    @Override
    public void write(int b) throws IOException {
      write(new byte[] {(byte) b}, 0, 1);
    }

    @Override
    public void write(byte[] bytes, int from, int length) throws IOException {
      for (int done = 0; done < length; ) {
        if (!piece.hasRemaining()) {
          cut(false);
        }
        int step = Math.min(length - done, piece.remaining());
        piece.put(bytes, from + done, step);
        done += step;
      }
    }

    void cut(boolean last) throws IOException {
      byte[] data = new byte[piece.flip().remaining()];
      piece.get(data).clear();
      try {
        out.add(new Message.Fragment(index, last, txn, data, index == 0 ? rowBytes : null, true));
        index++;
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        throw new InterruptedIOException();
      }
    }
  }
}
