#include "base/wrap.h"

#include "support/test.h"

#define TEN "123456789 "
#define SEVENTY TEN TEN TEN TEN TEN TEN TEN

static const struct {
    const char *text, *lines;
} texts[] = {
    { SEVENTY "µµµµµµµµµµ\n", SEVENTY "µµµµµµµµµµ\n" },
    { SEVENTY "123456789 a b", SEVENTY "123456789\n  a b" },
    { SEVENTY "a\n" SEVENTY "b", SEVENTY "a\n" SEVENTY "b" },
    { "a /1234567890123456789012345678901234567890123456789012345678901234567890123456789012 b",
      "a /1234567890123456789012345678901234567890123456789012345678901234567890123456789012\n  "
      "b" },
};

TEST_EACH(lines_break_at_spaces_and_keep_every_word_whole, texts)
{
    ck_assert_str_eq(test_keep(wrap_text(texts[_i].text, 2)), texts[_i].lines);
}
