package dev.lockstep.common.sql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.common.Refusal;
import dev.lockstep.common.sql.Token.Kind;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LexerTest {
  private static List<Token> tokens(String sql) {
    return Lexer.tokens(sql, false, true, 80402);
  }

  private static List<String> values(String sql) {
    return tokens(sql).stream().map(Token::value).toList();
  }

  @Test
  void givesKindsValuesAndPlaces() {
    assertThat(tokens("7up.`a``b\\` 'c''d'"))
        .containsExactly(
            new Token(Kind.WORD, "7up", 0, 3),
            new Token(Kind.SYMBOL, ".", 3, 4),
            new Token(Kind.QUOTED_NAME, "a`b\\", 4, 11),
            new Token(Kind.STRING, "c'd", 12, 18));
    assertThat(values("$id größe€<=1")).containsExactly("$id", "größe€", "<", "=", "1");
  }

  @Test
  void followsTheSqlMode() {
    assertThat(tokens("\"a\"").get(0).kind()).isEqualTo(Kind.STRING);
    assertThat(Lexer.tokens("\"a\\\"", true, true, 80402))
        .containsExactly(new Token(Kind.QUOTED_NAME, "a\\", 0, 4));
    assertThat(values("'\\'\\n\\0\\Z\\%\\q'")).containsExactly("'\n\0\032\\%q");
    assertThat(Lexer.tokens("'a\\'", false, false, 80402).get(0).value()).isEqualTo("a\\");
  }

  @Test
  void skipsEveryKindOfComment() {
    assertThat(values("a # '\nb -- `\nc/* ' /* */d/*+ hint */e--1 '/*' --"))
        .containsExactly("a", "b", "c", "d", "e", "-", "-", "1", "/*");
  }

  @Test
  void readsAVersionedCommentOnlyFromItsVersionOn() {
    assertThat(values("/*! a */ /*!80402b '*/' */ /*!80403 c /* x */ d */ /*!100000 e */ /*!12 */"))
        .containsExactly("a", "b", "*/", "12");
  }

  @Test
  void takesOnlyUnquotedAsciiForAKeyword() {
    assertThat(tokens("Like `like` 'like' lıke").stream().map(token -> token.is("LIKE")))
        .containsExactly(true, false, false, false);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"'secret", "'secret\\", "`secret``", "/* secret", "/*! secret", "/*!99999 a"})
  void refusesUnterminatedInputWithoutQuotingIt(String sql) {
    assertThatThrownBy(() -> tokens(sql))
        .isInstanceOf(Refusal.class)
        .hasMessageContaining("never closed")
        .hasMessageNotContaining("secret");
  }
}
