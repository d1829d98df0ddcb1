package dev.lockstep.testbed.docs;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.testbed.process.Directories;
import java.io.IOException;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Every link between pages, and every page that code or a config names, leads somewhere. */
class LinksTest {
  private static final Pattern FENCED_CODE = Pattern.compile("(?ms)^```.*?^```");
  private static final Pattern RELATIVE_LINK = Pattern.compile("]\\((?!\\w+:)([^)\\s]+)\\)");
  private static final Pattern HEADING = Pattern.compile("(?m)^#+ (.*)$");
  private static final Pattern NAMED_PAGE =
      Pattern.compile("(?<![\\w/])(docs/[\\w/-]+\\.md(?:#[\\w-]+)?)");
  private static final Set<String> NOT_SOURCES = Set.of(".git", "target");

  @Test
  void everyLinkAndEveryNamedPageResolves() throws IOException {
    assertThat(broken(Directories.project())).isEmpty();
  }

  @Test
  void theIndexListsEveryPage() throws IOException {
    Path docs = Directories.project().resolve("docs");
    Path index = docs.resolve("README.md");
    List<Path> listed = found(RELATIVE_LINK, prose(index)).stream().map(docs::resolve).toList();
    assertThat(sources(docs)).filteredOn(page -> !page.equals(index)).isSubsetOf(listed);
  }

  @Test
  void reportsMissingPagesAndHeadings(@TempDir Path project) throws IOException {
    Path docs = Files.createDirectory(project.resolve("docs"));
    Files.writeString(
        docs.resolve("a.md"),
        """
        # Move a sink's `offset`
        [good](#move-a-sinks-offset) [remote](https://example.com/x) [page](b.md) [code](#comment)
        ```sh
        # comment
        ```
        """);
    // The paths are joined here so that this file does not itself name missing pages.
    Files.writeString(project.resolve("alerts.yml"), "# See docs" + "/a.md, docs" + "/a.md#gone.");

    assertThat(broken(project))
        .map(problem -> problem.substring(problem.lastIndexOf(' ') + 1).replace("docs/", ""))
        .containsExactlyInAnyOrder("b.md", "#comment", "a.md#gone");
  }

  private static List<String> broken(Path project) throws IOException {
    List<String> broken = new ArrayList<>();
    for (Path file : sources(project)) {
      boolean isPage = file.toString().endsWith(".md");
      // Some files are binary, and Latin-1 decodes any bytes.
      List<String> links =
          isPage
              ? found(RELATIVE_LINK, prose(file))
              : found(NAMED_PAGE, Files.readString(file, ISO_8859_1));
      for (String link : links) {
        if (!resolves(link, file, isPage ? file.getParent() : project)) {
          broken.add(project.relativize(file) + " links to " + link);
        }
      }
    }
    return broken;
  }

  private static boolean resolves(String link, Path from, Path base) throws IOException {
    String[] pathAndAnchor = link.split("#", 2);
    Path target = pathAndAnchor[0].isEmpty() ? from : base.resolve(pathAndAnchor[0]);
    return Files.exists(target)
        && (pathAndAnchor.length == 1 || anchors(target).contains(pathAndAnchor[1]));
  }

  /** The anchors that GitHub gives to a page's headings. */
  private static List<String> anchors(Path page) throws IOException {
    return found(HEADING, prose(page)).stream()
        .map(heading -> heading.toLowerCase(Locale.ROOT).replaceAll("[^\\w -]", ""))
        .map(words -> words.replace(' ', '-'))
        .toList();
  }

  private static String prose(Path page) throws IOException {
    return FENCED_CODE.matcher(Files.readString(page)).replaceAll("");
  }

  private static List<String> found(Pattern pattern, String text) {
    return pattern.matcher(text).results().map(match -> match.group(1)).toList();
  }

  private static List<Path> sources(Path root) throws IOException {
    List<Path> files = new ArrayList<>();
    Files.walkFileTree(
        root,
        new SimpleFileVisitor<>() {
          @Override
          public FileVisitResult preVisitDirectory(Path directory, BasicFileAttributes attributes) {
            return !directory.equals(root)
                    && NOT_SOURCES.contains(directory.getFileName().toString())
                ? FileVisitResult.SKIP_SUBTREE
                : FileVisitResult.CONTINUE;
          }

          @Override
          public FileVisitResult visitFile(Path file, BasicFileAttributes attributes) {
            if (attributes.isRegularFile()) {
              files.add(file);
            }
            return FileVisitResult.CONTINUE;
          }
        });
    return files;
  }
}
