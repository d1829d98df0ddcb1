package dev.lockstep.source.binlog.client;

import com.github.shyiko.mysql.binlog.BinaryLogClient;
import com.github.shyiko.mysql.binlog.event.EventHeaderV4;
import com.github.shyiko.mysql.binlog.event.EventType;
import com.github.shyiko.mysql.binlog.event.deserialization.EventDeserializer;
import com.github.shyiko.mysql.binlog.io.ByteArrayInputStream;
import dev.lockstep.source.binlog.event.Event;
import java.io.IOException;
import java.util.Objects;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Takes events from the binlog library undecoded. The library would skip an unreadable event and go
 * on, so this stops it at the first failure.
 */
final class RawEvents extends EventDeserializer {
  private final com.github.shyiko.mysql.binlog.event.Event placeholder;
  private final DumpClient client;
  private @Nullable Event pending;
  private @Nullable Exception failure;

  private RawEvents(DumpClient client) {
    this.client = client;
    EventHeaderV4 header = new EventHeaderV4();
    header.setEventType(EventType.UNKNOWN);
    placeholder = new com.github.shyiko.mysql.binlog.event.Event(header, null);
  }

  /**
   * Connects, and passes on events on this thread.
   *
   * @param wantsMore must throw no exception, since the library would swallow it
   * @return what broke the stream, if anything did
   * @throws IOException if the dump could not be requested
   */
  static @Nullable Exception read(DumpClient client, Predicate<Event> wantsMore)
      throws IOException {
    RawEvents events = new RawEvents(client);
    client.setEventDeserializer(events);
    // Events are passed on from a listener because, during nextEvent, the library still holds its
    // own copy of a large event.
    client.registerEventListener(placeholder -> events.passOn(wantsMore));
    client.registerLifecycleListener(
        new BinaryLogClient.AbstractLifecycleListener() {
          @Override
          public void onCommunicationFailure(BinaryLogClient source, Exception e) {
            events.fail(e);
          }

          @Override
          public void onEventDeserializationFailure(BinaryLogClient source, Exception e) {
            events.fail(e);
          }
        });
    client.connect();
    return events.failure;
  }

  @Override
  public com.github.shyiko.mysql.binlog.event.Event nextEvent(ByteArrayInputStream packet)
      throws IOException {
    pending = client.input().event(packet);
    return placeholder;
  }

  private void passOn(Predicate<Event> wantsMore) {
    Event event = Objects.requireNonNull(pending);
    pending = null;
    if (!wantsMore.test(event)) {
      client.input().stop();
    }
  }

  private void fail(Exception e) {
    failure = e;
    client.input().stop();
  }
}
