package dev.lockstep.admin.objects;

import java.sql.SQLException;
import java.util.ArrayList;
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
  /** {@code onSourceToo} is false if the source resolves the name, or cannot say. */
  record Finding(Rejection rejection, boolean onSourceToo) {}

  List<Finding> of(ObjectDiff.Entry entry) throws SQLException {
    StoredObject object = entry.wanted();
    Program program = object.program();
    List<Finding> findings = new ArrayList<>();
    try (Resolver resolver = new Resolver(target, scratch.defaultDatabase(object), object)) {
      for (int i = 0; i < program.pieces().size(); i++) {
        Probe probe = new Probe(object, program, program.pieces().get(i), scratch);
        Optional<Rejection> rejection = resolver.rejection(probe.whole());
        if (rejection.isEmpty() && !probe.isOpaque()) {
          continue;
        }
        Optional<Finding> finding =
            source == null
                ? rejection.filter(r -> isMissing(r, program)).map(r -> new Finding(r, false))
                : compare(source, entry.onSource(), i, probe, resolver);
        finding.ifPresent(findings::add);
      }
    }
    return findings;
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
        return here.map(rejection -> new Finding(rejection, false));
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
          return Optional.of(new Finding(lost.get(), false));
        }
      }
      // The source shows its tables to the admin, but its routines only to one who may run them.
      boolean unseen =
          there.filter(Rejection::isDenial).isPresent()
              && here.filter(Rejection::isUnknownRoutine).isPresent();
      return here.filter(r -> isMissing(r, program)).map(r -> new Finding(r, !unseen));
    }
  }

  /** A name that exists only while the program runs is not missing. */
  private boolean isMissing(Rejection rejection, Program program) {
    String name = rejection.name();
    return rejection.isUnknownTable()
        ? !createdTables.contains(name.toLowerCase(Locale.ROOT))
        : rejection.isUnknownName() && !program.declares(name);
  }
}
