package dev.lockstep.publish.debezium;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.shape.Selection;
import dev.lockstep.common.stream.Request;
import dev.lockstep.common.table.TableId;
import dev.lockstep.publish.config.PublishConfig;
import dev.lockstep.publish.tables.PublishedTable;
import dev.lockstep.publish.tables.WithheldColumns;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Each table's present {@link TableFormat}, in a topic that no other table has. */
public final class TableFormats {
  private static final Logger LOG = LoggerFactory.getLogger(TableFormats.class);
  private static final int LONGEST_TOPIC = 249;

  private record Cached(
      PublishedTable table, Selection selection, List<String> withheld, TableFormat format) {}

  private final PublishConfig config;
  private final Supplier<Selection> selections;
  private final Map<TableId, Cached> formats = new HashMap<>();
  private final Map<String, TableId> owners = new HashMap<>();

  /** The known tables claim their topics first, since they may have written to them. */
  public TableFormats(
      PublishConfig config, Collection<TableId> known, Supplier<Selection> selections) {
    this.selections = selections;
    this.config = config;
    known.forEach(this::topicOf);
  }

  /** Converters cache by schema, so a table keeps its format while only its copy moves on. */
  @SuppressWarnings("ReferenceEquality") // A shortcut for the same state, row after row.
  public TableFormat of(PublishedTable table) {
    Cached cached = formats.get(table.id());
    Selection selection = selections.get();
    if (cached != null && cached.table() == table && cached.selection() == selection) {
      return cached.format();
    }
    List<String> withheld = selection.columns().among(table.id(), table.columnNames());
    TableFormat format =
        cached != null
                && cached.table().columns().equals(table.columns())
                && cached.table().key().equals(table.key())
                && cached.withheld().equals(withheld)
            ? cached.format()
            : create(table, selection);
    formats.put(table.id(), new Cached(table, selection, withheld, format));
    return format;
  }

  private TableFormat create(PublishedTable table, Selection selection) {
    WithheldColumns.requireKeyShown(selection, table.layout());
    String doubts = selection.remark(table.id());
    if (doubts != null) {
      LOG.warn("{}", doubts);
    }
    return new TableFormat(table, topicOf(table.id()), selection.columns(), config);
  }

  private String topicOf(TableId table) {
    String whole = (config.prefix() + '.' + table.dotted()).replaceAll("[^A-Za-z0-9._-]", "_");
    String topic = whole.substring(0, Math.min(whole.length(), LONGEST_TOPIC));
    if (List.of(config.topic(), config.historyTopic(), Request.topicFor(config.topic()))
        .contains(topic)) {
      throw new Refusal(
          "The events of %s would go to topic '%s', which belongs to the stream. Choose another topic.prefix."
              .formatted(table, topic));
    }
    TableId owner = owners.computeIfAbsent(topic, unused -> table);
    if (!owner.equals(table)) {
      throw new Refusal(
          "The events of %s and %s would share topic '%s'. Leave one out with table.exclude.list, and give it a publisher with another topic.prefix."
              .formatted(owner, table, topic));
    }
    return topic;
  }
}
