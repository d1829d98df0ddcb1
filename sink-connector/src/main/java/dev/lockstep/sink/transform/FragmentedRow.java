package dev.lockstep.sink.transform;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.lockstep.common.Refusal;
import dev.lockstep.common.stream.Message;
import dev.lockstep.common.table.TableId;
import java.io.IOException;
import java.util.Optional;
import java.util.Set;

/** Tells a large row from a large control message, by the beginning of its first fragment. */
final class FragmentedRow {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final Set<String> ROW_TYPES = Set.of("change", "rows");

  private FragmentedRow() {}

  /** The table of the row that this fragment begins, if it begins one. */
  static Optional<TableId> tableOf(Message.Fragment fragment) {
    if (fragment.index() != 0) {
      return Optional.empty();
    }
    try (JsonParser in = JSON.createParser(fragment.data())) {
      if (in.nextToken() == JsonToken.START_OBJECT && "type".equals(in.nextFieldName())) {
        if (!ROW_TYPES.contains(String.valueOf(in.nextTextValue()))) {
          return Optional.empty();
        }
        if ("table".equals(in.nextFieldName()) && in.nextToken() != null) {
          return Optional.of(in.readValueAs(TableId.class));
        }
      }
      throw unreadable();
    } catch (IOException e) {
      // Jackson's own message quotes the input.
      throw unreadable();
    }
  }

  private static Refusal unreadable() {
    return new Refusal(
        "A fragment cannot be read. Only the Lockstep source may write to the topic.");
  }
}
