package dev.lockstep.admin.objects;

import java.sql.SQLException;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Resolves the names in one object's body on the target. What fails there is tried on the source
 * too, which tells a loss from a statement that cannot be prepared outside its program, such as one
 * that uses a caller's temporary table.
 *
 * @param source null if the source cannot be asked
 * @param createdTables the tables that any of the programs creates when it runs, in lower case
 */
record NameCheck(
    AdminSession target,
    @Nullable AdminSession source,
    Scratch scratch,
    Set<String> createdTables) {
  /** Where a statement fails. */
  enum Scope {
    ONLY_TARGET,
    BOTH_SERVERS,
    /** It fails on the target, and the source could not say. */
    TARGET_AT_LEAST
  }

  record Finding(Scope scope, Rejection rejection) {}

  /** The first statement that fails only on the target, or else the first that fails at all. */
  Optional<Finding> of(ObjectDiff.Entry entry) throws SQLException {
    StoredObject object = entry.wanted();
    Program program = object.program();
    Optional<Finding> first = Optional.empty();
    try (Resolver resolver = new Resolver(target, scratch.defaultDatabase(object), object)) {
      for (int i = 0; i < program.pieces().size(); i++) {
        Probe probe = new Probe(object, program, program.pieces().get(i), scratch);
        Optional<Rejection> rejection = resolver.rejection(probe.whole());
        if (rejection.isEmpty() && !probe.isOpaque()) {
          continue;
        }
        Optional<Finding> finding =
            source == null
                ? rejection.flatMap(r -> unknownName(Scope.TARGET_AT_LEAST, r, program))
                : compare(source, entry.onSource(), i, probe, resolver);
        if (finding.filter(found -> found.scope() == Scope.ONLY_TARGET).isPresent()) {
          return finding;
        }
        first = first.or(() -> finding);
      }
    }
    return first;
  }

  private Optional<Finding> compare(
      AdminSession old, StoredObject object, int piece, Probe onTarget, Resolver next)
      throws SQLException {
    Program program = object.program();
    Probe onSource = new Probe(object, program, program.pieces().get(piece), Probe.StandIns.NONE);
    try (Resolver resolver = new Resolver(old, object.id().database(), object)) {
      Optional<Rejection> here = next.rejection(onTarget.whole()).filter(r -> !r.isDenial());
      Optional<Rejection> there = resolver.rejection(onSource.whole());
      if (here.isPresent() && there.isEmpty()) {
        return here.map(rejection -> new Finding(Scope.ONLY_TARGET, rejection));
      }
      List<String> parts = onTarget.parts();
      List<String> originals = onSource.parts();
      for (int i = 0; i < parts.size(); i++) {
        Optional<Rejection> lost = next.rejection(parts.get(i)).filter(Rejection::isUnknownName);
        if (lost.isPresent()
            && resolver
                .rejection(originals.get(i))
                .map(Rejection::showsThatItExists)
                .orElse(true)) {
          return Optional.of(new Finding(Scope.ONLY_TARGET, lost.get()));
        }
      }
      // The source shows its tables to the admin, but its routines only to one who may run them.
      boolean unseen =
          there.filter(Rejection::isDenial).isPresent()
              && here.filter(Rejection::isUnknownRoutine).isPresent();
      Scope scope = unseen ? Scope.TARGET_AT_LEAST : Scope.BOTH_SERVERS;
      return here.flatMap(rejection -> unknownName(scope, rejection, program));
    }
  }

  /** A name that exists only while the program runs is not missing. */
  private Optional<Finding> unknownName(Scope scope, Rejection rejection, Program program) {
    String name = rejection.name();
    boolean transientName =
        rejection.isUnknownTable()
            ? createdTables.contains(name.toLowerCase(Locale.ROOT))
            : program.declares(name);
    return rejection.isUnknownName() && !transientName
        ? Optional.of(new Finding(scope, rejection))
        : Optional.empty();
  }
}
