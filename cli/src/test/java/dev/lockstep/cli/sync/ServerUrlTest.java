package dev.lockstep.cli.sync;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ServerUrlTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          mysql://repl@db1/shop                       | repl;;db1;;              | [shop]
          repl@db1:3307                               | repl;;db1;3307;          | []
          JDBC:MySQL://repl@db1:/                     | repl;;db1;;              | []
          mysql://repl@my_db.local/shop/              | repl;;my_db.local;;      | [shop]
          mysql://repl@[::1]:3307/a                   | repl;;::1;3307;          | [a]
          mysql://repl@[2001:db8::7]                  | repl;;2001:db8::7;;      | []
          mysql://me%40corp:p%2Fw+%C3%A9:#&=@db1      | me@corp;p/w+é:#&=;db1;;  | []
          mysql://repl:@db1/a, b%20c ,,a,t_*          | repl;;db1;;              | [a, b c, t_*]
          mysql://repl@db1?ssl-mode=verify-ca         | repl;;db1;;VERIFY_CA     | []
          mysql://repl@db1/a/?sslMode=DISABLED&       | repl;;db1;;DISABLED      | [a]
          jdbc:mysql://db1/a?user=me@x&password=p@/?= | me@x;p@/?=;db1;;         | [a]
          """)
  void readsUrlsAsPeopleTypeThem(String typed, String settings, String databases) {
    ServerUrl url = new ServerUrl("--from", typed);
    Map<String, String> read = url.settings();

    assertThat(
            Stream.of("user", "password", "hostname", "port", "ssl.mode")
                .map(key -> read.getOrDefault("database." + key, ""))
                .collect(Collectors.joining(";")))
        .isEqualTo(settings);
    assertThat(url.databases()).hasToString(databases);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          mysql://repl:hunter@hunter@db1/shop       | write @ as %40
          mysql://repl:hunter/hunter@db1/shop       | write / as %2F
          mysql://repl:hunter@hunter/hunter@db1     | write / as %2F
          mysql://repl:12?hunter=2@db1              | ? as %3F
          mysql://repl:hunter%@db1                  | Write % as %25
          mysql://repl:hunter%ff@db1                | is not UTF-8
          mysql://repl:hunter                       | port that is no number
          mysql://repl:hunter@db1:65536             | port that is no number
          mysql://repl:hunter@/shop                 | no host
          mysql://repl:hunter@::1/shop              | in brackets
          mysql://repl:hunter@db1,db2/shop          | several hosts
          mysql://repl:hunter@db1/shop/orders       | a / among its databases
          mysql://repl@db1/shop;password=hunter     | Parameters follow a ?
          mysql://repl@db1/shop&ssl-mode=REQUIRED   | Parameters follow a ?
          mysql://repl@db1/shop#hunter              | Parameters follow a ?
          mysql://repl:hunter@db1/a%2Cb             | a comma in its name
          mysql://repl:hunter@db1?useSSL=false      | unknown parameter 'useSSL'
          mysql://db1?user=a&password=x&hunter=2    | write & as %26
          mysql://repl:hunter@db1?password=hunter2  | two values for database.password
          mysql://repl@db1?ssl-mode=hunter          | none of DISABLED
          mysqlx://repl:hunter@db1                  | X Protocol
          postgres://repl:hunter@db1                | another scheme
          repl:hunter://x@db1                       | another scheme
          mysql:/repl:hunter@db1                    | must begin with mysql://
          """)
  void namesTheCauseAndQuotesNoPassword(String typed, String cause) {
    assertThatThrownBy(() -> new ServerUrl("--from", typed))
        .hasMessageStartingWith("The URL of --from ")
        .hasMessageContaining(cause)
        .hasMessageNotContaining("hunter");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          shop | copy | shop:copy
          a.b  | copy | `a.b`:copy
          shop | shop |
          a,b  | b,a  |
          a,b  | ''   |
          """)
  void takesOneOtherDatabaseForARename(String from, String to, String rename) {
    assertThat(target(from, to).settings().get("database.rename")).isEqualTo(rename);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {"a,b|a", "a|a,b", "''|a", "t_*|a", "a|t_*", "a,b|c,d"})
  void refusesOtherDatabasesThatAreNoRename(String from, String to) {
    assertThatThrownBy(() -> target(from, to)).hasMessageContaining("a rename only if");
  }

  private static ServerUrl target(String from, String to) {
    return new ServerUrl("--to", "u@db2/" + to)
        .asTargetOf(new ServerUrl("--from", "u@db1/" + from));
  }
}
