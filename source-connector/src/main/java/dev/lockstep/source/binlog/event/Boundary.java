package dev.lockstep.source.binlog.event;

import dev.lockstep.common.position.FileId;
import dev.lockstep.common.position.FilePosition;
import dev.lockstep.common.position.Position;
import java.util.List;

/**
 * A point between two transactions.
 *
 * @param position where to resume; of the same kind as the position that the reader started from
 * @param file how far this server's binlog has been read. A reader that starts from a GTID set
 *     begins at the start of a file, so at first this lies before the transactions that it skips.
 * @param fileCreated when that file was created, in epoch seconds; after a binlog reset, it
 *     distinguishes the file from a new one of the same name
 * @param preparedXa see {@link XaTransactions}
 */
public record Boundary(
    Position position, FilePosition file, long fileCreated, List<String> preparedXa) {
  public FileId fileId() {
    return new FileId(file.fileNumber(), fileCreated);
  }
}
