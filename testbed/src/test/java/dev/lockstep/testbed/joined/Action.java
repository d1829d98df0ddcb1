package dev.lockstep.testbed.joined;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Consumer;

/** All that can happen in a step of a {@link Scenario}. A new feature joins the test here. */
@SuppressWarnings("ImmutableEnumChecker") // The effects hold no state.
enum Action {
  RESTART_TASK(4, Scenario::restartTask),
  CRASH_BETWEEN_COMMITS(4, Scenario::crashBetweenCommits),
  STOP_OR_START_SINK(4, Scenario::stopOrStartSink),
  RESET_SOURCE(2, Scenario::resetSource),
  SKIP_TO_END(2, Scenario::skipToEnd),
  RECOPY(1, Scenario::recopy),
  PUBLISH_AGAIN(2, Scenario::publishAgain),
  CHANGE_COLUMN_LISTS(2, Scenario::changeColumnLists),
  CHANGE_ROW_FILTER(2, Scenario::changeRowFilter),
  CHANGE_TABLE_LIST(2, Scenario::changeTableList),

  ADD_COLUMN(Migrations::addColumn),
  ADD_COLUMN_AFTER_SECRET(Migrations::addColumnAfterSecret),
  WIDEN_COLUMN(Migrations::widenColumn),
  ADD_OR_DROP_SERIAL(Migrations::addOrDropSerial),
  ADD_OR_DROP_KEY(Migrations::addOrDropKey),
  RENAME_SECRET(Migrations::renameSecret),
  RENAME_TABLE(Migrations::rename),
  COPY_TABLE(Migrations::copy),
  CHANGE_ONLINE(Migrations::changeOnline),
  REPLACE_BY_HAND(Migrations::replaceByHand),
  EXCHANGE_NAMES(Migrations::exchangeNames),
  TRUNCATE(Migrations::truncate),
  CHANGE_ENGINE(Migrations::changeEngine),
  DROP_TABLE(Migrations::drop);

  private final int weight;
  private final boolean migrates;
  private final Consumer<Scenario> effect;

  Action(int weight, Consumer<Scenario> effect) {
    this.weight = weight;
    this.migrates = false;
    this.effect = effect;
  }

  Action(Consumer<Migrations> migration) {
    this.weight = 1;
    this.migrates = true;
    this.effect = scenario -> scenario.migrate(migration);
  }

  /**
   * Draws a seed's mix, in which each action stands as often as its weight says. A seed leaves out
   * about half of the actions, so that the others meet each other more often.
   */
  static List<Action> mix(History history, boolean withMigrations) {
    List<Action> mix = new ArrayList<>(List.of(CRASH_BETWEEN_COMMITS));
    for (Action action : values()) {
      if (history.oneIn(2) && (withMigrations || !action.migrates)) {
        mix.addAll(Collections.nCopies(action.weight, action));
      }
    }
    return mix;
  }

  boolean migrates() {
    return migrates;
  }

  void run(Scenario scenario) {
    effect.accept(scenario);
  }
}
