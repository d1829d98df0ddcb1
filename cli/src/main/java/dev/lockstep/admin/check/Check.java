package dev.lockstep.admin.check;

import dev.lockstep.admin.Failure;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One condition of a move, with all that was found to stand in its way. */
@SuppressWarnings("AnnotateFormatMethod") // Error Prone's annotations are not on the class path.
public final class Check {
  private final String condition;
  private final List<Failure> problems = new ArrayList<>();
  private final List<String> warnings = new ArrayList<>();

  public Check(String condition) {
    this.condition = condition;
  }

  /** What holds if there is no problem, as a line of a checklist. */
  public String condition() {
    return condition;
  }

  public List<Failure> problems() {
    return List.copyOf(problems);
  }

  /** What the operator should know, although it does not stop the move. */
  public List<String> warnings() {
    return List.copyOf(warnings);
  }

  public void refuse(Failure problem) {
    problems.add(problem);
  }

  public void refuse(String format, @Nullable Object... values) {
    refuse(Failure.error(format, values));
  }

  public void warn(String format, @Nullable Object... values) {
    warnings.add(String.format(format, values));
  }
}
