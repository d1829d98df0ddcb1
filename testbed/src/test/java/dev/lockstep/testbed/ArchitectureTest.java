package dev.lockstep.testbed;

import static com.tngtech.archunit.base.DescribedPredicate.describe;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideOutsideOfPackages;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.Dependency;
import com.tngtech.archunit.core.domain.JavaAccess;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The rules that docs/internals/architecture.md states for packages. */
class ArchitectureTest {
  private static final JavaClasses ALL = new ClassFileImporter().importPackages("dev.lockstep");
  private static final JavaClasses PRODUCT =
      new ClassFileImporter()
          .withImportOption(
              location ->
                  !location.contains("/dev/lockstep/testbed/")
                      && !location.contains("/test-classes/")
                      && !location.contains("-tests.jar"))
          .importPackages("dev.lockstep");

  private static final String[] DECIDING =
      Stream.of(
              "common.sequence",
              "common.stream",
              "common.position",
              "common.schema",
              "common.ddl",
              "source.plan",
              "source.binlog.event",
              "sink.apply",
              "sink.schema",
              "sink.diff",
              "sink.destination",
              "sink.state",
              "sink.tables",
              "publish.events",
              "publish.debezium",
              "publish.offset",
              "publish.tables",
              "publish.read")
          .map("dev.lockstep."::concat)
          .toArray(String[]::new);

  @Test
  void packagesFormNoCycle() {
    slices().matching("dev.lockstep.(**)").should().beFreeOfCycles().check(PRODUCT);
  }

  @Test
  void decidingPackagesUseNoJdbcAndNoKafkaClient() {
    noClasses()
        .that()
        .resideInAnyPackage(DECIDING)
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(
            "java.sql..",
            "com.mysql..",
            "org.apache.kafka.clients..",
            "dev.lockstep.*.kafka..",
            "dev.lockstep.*.mysql..",
            "dev.lockstep.common.catalog")
        .check(PRODUCT);
  }

  @Test
  void decidingPackagesReadNoClockOfTheirOwn() {
    noClasses()
        .that()
        .resideInAnyPackage(DECIDING)
        .should()
        .accessTargetWhere(describe("reads the system's clock", ArchitectureTest::readsClock))
        .check(PRODUCT);
  }

  @Test
  void onlyTheBatchCommits() {
    assertThat(callersOf("dev.lockstep.sink.destination.Destination", "commit"))
        .containsExactly("dev.lockstep.sink.apply.Batch.commit()");
  }

  @Test
  void writersChangeNoTablesProgress() {
    assertThat(callersOf("dev.lockstep.sink.tables.TargetTable", "editProgress"))
        .isNotEmpty()
        .noneMatch(caller -> caller.startsWith("dev.lockstep.sink.mysql."));
  }

  @Test
  void theConnectorsAndTheCommandLineDoNotKnowEachOther() {
    for (String module : List.of("source", "sink", "publish", "cli")) {
      String name = "dev.lockstep." + module + "..";
      noClasses()
          .that()
          .resideOutsideOfPackages(name, "dev.lockstep.sync..", "dev.lockstep.admin.follow")
          .should()
          .dependOnClassesThat()
          .resideInAPackage(name)
          .check(PRODUCT);
    }
  }

  @Test
  void followUsesOnlyTheConnectorsStoredFormats() {
    noClasses()
        .that()
        .resideInAPackage("dev.lockstep.admin.follow")
        .should()
        .dependOnClassesThat(
            resideInAnyPackage(
                    "dev.lockstep.source..",
                    "dev.lockstep.sink..",
                    "dev.lockstep.publish..",
                    "dev.lockstep.cli..")
                .and(
                    resideOutsideOfPackages(
                        "dev.lockstep.source.offset",
                        "dev.lockstep.publish.config",
                        "dev.lockstep.publish.kafka")))
        .check(PRODUCT);
  }

  @Test
  void syncUsesOnlyTheConnectorsEntryPoints() {
    noClasses()
        .that()
        .resideInAPackage("dev.lockstep.sync..")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(
            "dev.lockstep.source.*..",
            "dev.lockstep.sink.*..",
            "dev.lockstep.publish.*..",
            "dev.lockstep.cli..")
        .check(PRODUCT);
  }

  @Test
  void oneClassUsesTheInsidesOfTheBrokerAndTheWorker() {
    noClasses()
        .that()
        .haveNameNotMatching("dev\\.lockstep\\.sync\\.embedded\\.EmbeddedKafka(\\$.*)?")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(
            "kafka..",
            "org.apache.kafka.metadata..",
            "org.apache.kafka.server..",
            "org.apache.kafka.connect.cli..",
            "org.apache.kafka.connect.runtime..")
        .check(PRODUCT);
  }

  @Test
  void onlyTheCommandLineAndSyncUseTheAdminLayer() {
    noClasses()
        .that()
        .resideOutsideOfPackages(
            "dev.lockstep.admin..", "dev.lockstep.cli..", "dev.lockstep.sync..")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("dev.lockstep.admin..")
        .check(PRODUCT);
  }

  @Test
  void theAdminLayerKnowsNoTerminalAndNoExitCode() {
    noClasses()
        .that()
        .resideInAPackage("dev.lockstep.admin..")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("picocli..")
        .orShould()
        .accessTargetWhere(
            describe(
                "uses the terminal or ends the process",
                access ->
                    access.getTargetOwner().isEquivalentTo(System.class)
                        && access.getName().matches("in|out|err|console|exit")))
        .check(PRODUCT);
  }

  @Test
  void twoModulesUseEachPackageOfCommon() {
    List<Set<String>> reached =
        Stream.of("source", "sink", "publish", "cli")
            .map(ArchitectureTest::packagesReachedFrom)
            .toList();

    assertThat(
            PRODUCT.stream()
                .filter(type -> moduleOf(type).equals("common"))
                .map(JavaClass::getPackageName)
                .distinct())
        .allMatch(
            name -> reached.stream().filter(packages -> packages.contains(name)).count() >= 2);
  }

  @Test
  void aTypeIsPublicOnlyForAnotherPackageOrForConnect() {
    assertThat(
            PRODUCT.stream()
                .filter(
                    type ->
                        type.isTopLevelClass() && type.getModifiers().contains(JavaModifier.PUBLIC))
                .filter(
                    type ->
                        !isUsedElsewhere(type)
                            && !isEntryPoint(type)
                            && !isInAPublicSignature(type))
                .map(JavaClass::getName))
        .isEmpty();
  }

  private static boolean readsClock(JavaAccess<?> access) {
    String owner = access.getTargetOwner().getName();
    return (owner.equals("java.lang.System")
            && access.getName().matches("currentTimeMillis|nanoTime"))
        || (owner.startsWith("java.time.") && access.getName().matches("now|system.*"));
  }

  private static List<String> callersOf(String type, String method) {
    return PRODUCT.get(type).getAccessesToSelf().stream()
        .filter(access -> access.getName().equals(method))
        .map(access -> access.getOrigin().getFullName())
        .toList();
  }

  private static Set<String> packagesReachedFrom(String module) {
    Set<String> seen = new HashSet<>();
    Set<String> packages = new HashSet<>();
    Deque<JavaClass> next =
        new ArrayDeque<>(PRODUCT.stream().filter(type -> moduleOf(type).equals(module)).toList());
    while (!next.isEmpty()) {
      JavaClass type = next.remove();
      if (type.getName().startsWith("dev.lockstep.") && seen.add(type.getName())) {
        packages.add(type.getPackageName());
        type.getDirectDependenciesFromSelf().stream()
            .map(Dependency::getTargetClass)
            .forEach(next::add);
      }
    }
    return packages;
  }

  private static boolean isUsedElsewhere(JavaClass type) {
    return ALL.stream()
        .filter(
            part ->
                part.getName().equals(type.getName())
                    || part.getName().startsWith(type.getName() + "$"))
        .flatMap(part -> part.getDirectDependenciesToSelf().stream())
        .anyMatch(use -> !use.getOriginClass().getPackageName().equals(type.getPackageName()));
  }

  private static boolean isEntryPoint(JavaClass type) {
    return type.tryGetMethod("main", String[].class).isPresent()
        || type.getAllClassesSelfIsAssignableTo().stream()
            .anyMatch(base -> base.getName().startsWith("org.apache.kafka."));
  }

  private static boolean isInAPublicSignature(JavaClass type) {
    return PRODUCT.stream()
        .filter(
            other ->
                !other.equals(type)
                    && other.getPackageName().equals(type.getPackageName())
                    && other.getModifiers().contains(JavaModifier.PUBLIC))
        .flatMap(other -> other.getCodeUnits().stream())
        .anyMatch(
            member ->
                member.getModifiers().contains(JavaModifier.PUBLIC)
                    && member.getAllInvolvedRawTypes().contains(type));
  }

  private static String moduleOf(JavaClass type) {
    return type.getPackageName().split("\\.")[2];
  }
}
