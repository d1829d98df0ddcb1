package dev.lockstep.common.ddl;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import org.junit.jupiter.api.Test;

class LoggedStatementTest {
  @Test
  void survivesJsonAndKeepsItsTextOutOfMessages() throws Exception {
    ObjectMapper json = new ObjectMapper();
    LoggedStatement statement = Logged.of("SET PASSWORD = 'secret'");
    assertThat(json.readValue(json.writeValueAsString(statement), LoggedStatement.class))
        .isEqualTo(statement);
    assertThat(statement.toString()).doesNotContain("secret");
  }
}
