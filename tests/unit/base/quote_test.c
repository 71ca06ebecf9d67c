#include "base/quote.h"
#include "support/shell.h"

static const struct {
    const char *text, *shown;
} texts[] = {
    { "a b/\xc3\xa9\xe6\x97\xa5.dat", "a b/\xc3\xa9\xe6\x97\xa5.dat" },
    { "a\x1b[2J\r\n\x7f", "a\\x1b[2J\\x0d\\x0a\\x7f" },
    { "\xc2\x9bK", "\\u009bK" },
    { "\x9bK\xff", "\\x9bK\\xff" },
    { "\xc0\x9b", "\\xc0\\x9b" }, /* an overlong ESC */
    { "\xe2\x80\xa8", "\\u2028" },
    { "\xe2\x80", "\\xe2\\x80" },
};

TEST_EACH(controls_and_stray_bytes_are_escaped, texts)
{
    ck_assert_str_eq(test_keep(quote_for_terminal(texts[_i].text)), texts[_i].shown);
}

TEST(plain_words_stay_bare)
{
    char *words[] = { "diskspd", "-ag0,1", "--set", "a.b=1..4", "iops~5%", "/x/a#1", "a b" };

    ck_assert_str_eq(test_keep(quote_command(COUNT_OF(words), words)),
                     "diskspd -ag0,1 --set a.b=1..4 iops~5% /x/a#1 'a b'");
}

static char *const words[] = { "",        "it's",    "p99<2ms",  "#1",       "~",
                               "a=~",     "$HOME",   "*",        "{a,b}",    "a\\b",
                               "`id`;\"", "a\nb\tc", "\3771",    "'\\\033",  "a&b",
                               "(a)|b",   "[a]?",    "\302\233", "\303\251", "!a" };

TEST_EACH(a_shell_reads_the_word_back, words)
{
    char *command[] = { "printf", "%s|", words[_i], "end" };

    write_text("a", "so that a pattern has something to match");
    write_text("script", test_keep(quote_command(COUNT_OF(command), command)));
    ck_assert_str_eq(shell_ok("bash script").out, test_format("%s|end|", words[_i]));
}
