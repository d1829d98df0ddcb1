package dev.lockstep.sync.embedded;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.TRUNCATE_EXISTING;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.lockstep.common.Refusal;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.nio.file.attribute.UserPrincipal;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The directory of one {@code sync}: Kafka's data, the log, and a file that tells other commands
 * how to reach the worker. Whoever can read that file can run DDL on the targets, so the directory
 * must be its user's alone.
 *
 * <p>The process locks that file too. A file that a killed process has left is therefore never
 * believed, although another program may listen on its port by now.
 */
public final class DataDirectory implements AutoCloseable {
  public static final Path DEFAULT = Path.of("lockstep-data");

  private static final String LOCK = "sync.lock";
  private static final String ACCESS = "sync.access";
  private static final Set<PosixFilePermission> PRIVATE =
      PosixFilePermissions.fromString("rwx------");

  /**
   * The directories that this process holds, by their real paths. It must not open their locked
   * files again, since closing any channel to a file drops all of a process's locks on it.
   */
  private static final Map<Path, DataDirectory> HELD = new HashMap<>();

  private final Path path;
  private final FileChannel lock;
  private @Nullable Published published;

  private record Published(RestAccess access, FileChannel file) {}

  private DataDirectory(Path path, FileChannel lock) {
    this.path = path;
    this.lock = lock;
  }

  /** Creates the directory if it is missing, and keeps other processes out until it is closed. */
  public static synchronized DataDirectory lock(Path typed) throws IOException {
    try {
      Path path = create(typed);
      requirePrivate(path);
      if (!HELD.containsKey(path)) {
        FileChannel lock = FileChannel.open(path.resolve(LOCK), CREATE, WRITE);
        if (lock.tryLock() != null) {
          DataDirectory directory = new DataDirectory(path, lock);
          HELD.put(path, directory);
          return directory;
        }
        lock.close();
      }
    } catch (FileSystemException e) {
      throw unusable(typed, e);
    }
    throw new Refusal(
        "Another lockstep sync runs in %s. Stop it first, or give this one its own --dir."
            .formatted(typed));
  }

  private static Path create(Path path) throws IOException {
    Files.createDirectories(path, PosixFilePermissions.asFileAttribute(PRIVATE));
    return path.toRealPath();
  }

  private static void requirePrivate(Path path) throws IOException {
    UserPrincipal owner = Files.getOwner(path);
    if (!owner.equals(currentUser())) {
      throw new Refusal(
          "%s belongs to %s. Run lockstep sync as that user, or give another --dir."
              .formatted(path, owner.getName()));
    } else if (!PRIVATE.containsAll(Files.getPosixFilePermissions(path))) {
      throw new Refusal(
          "Other users have access to %s, which will hold copies of your rows. Give another --dir, or run: chmod 700 '%s'"
              .formatted(path, path));
    }
  }

  /** Asks the file system, since a container's user often has no name to look up. */
  private static UserPrincipal currentUser() throws IOException {
    Path probe = Files.createTempFile("lockstep", null);
    try {
      return Files.getOwner(probe);
    } finally {
      Files.delete(probe);
    }
  }

  /** Returns nothing unless a {@code sync} runs in the directory, and its worker has started. */
  public static synchronized Optional<RestAccess> running(Path path) throws IOException {
    try {
      DataDirectory own = HELD.get(path.toRealPath());
      if (own != null) {
        return Optional.ofNullable(own.published).map(Published::access);
      }
      try (FileChannel file = FileChannel.open(path.resolve(ACCESS))) {
        if (file.tryLock(0, Long.MAX_VALUE, true) != null) {
          return Optional.empty();
        }
        String[] lines =
            new String(Channels.newInputStream(file).readAllBytes(), UTF_8).split("\n");
        return Optional.of(new RestAccess(lines[0], lines[1]));
      }
    } catch (NoSuchFileException e) {
      return Optional.empty();
    } catch (FileSystemException e) {
      throw unusable(path, e);
    }
  }

  private static IOException unusable(Path path, FileSystemException e) {
    String reason = e.getMessage();
    if (e instanceof AccessDeniedException) {
      reason = "this user has no access to " + e.getFile();
    } else if (e instanceof FileAlreadyExistsException) {
      reason = e.getFile() + " is no directory";
    }
    return new IOException("Cannot use the directory %s: %s.".formatted(path, reason), e);
  }

  /** The file is whole and locked before it has its name, so a reader sees it in no other state. */
  void publish(RestAccess access) throws IOException {
    Path draft = path.resolve(ACCESS + ".new");
    FileChannel file = FileChannel.open(draft, CREATE, WRITE, TRUNCATE_EXISTING);
    synchronized (DataDirectory.class) {
      published = new Published(access, file);
    }
    Files.setPosixFilePermissions(draft, PosixFilePermissions.fromString("rw-------"));
    file.lock();
    file.write(UTF_8.encode(access.url() + "\n" + access.userInfo() + "\n"));
    Files.move(draft, path.resolve(ACCESS), StandardCopyOption.ATOMIC_MOVE);
  }

  /** Tells other commands that the worker is gone. */
  void withdraw() throws IOException {
    synchronized (DataDirectory.class) {
      if (published != null) {
        published.file().close();
        published = null;
        Files.deleteIfExists(path.resolve(ACCESS));
      }
    }
  }

  public Path path() {
    return path;
  }

  /** The broker's data. It appears whole, once it is formatted. */
  public Path kafka() {
    return path.resolve("kafka");
  }

  /** The newest file of the log of Kafka and the connectors. */
  public Path log() {
    return path.resolve("logs").resolve(LogFiles.NEWEST);
  }

  /** Whether Kafka was ever started here. */
  public boolean hasRun() {
    return Files.exists(kafka());
  }

  @Override
  public void close() throws IOException {
    synchronized (DataDirectory.class) {
      try (lock) {
        HELD.remove(path, this);
        withdraw();
      }
    }
  }
}
