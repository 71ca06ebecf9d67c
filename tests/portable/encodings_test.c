/* The iconv of diskspd-portable gives what glibc's gives. */
#include <errno.h>

#include "../../packaging/portable/encodings.h"
#include "support/test.h"

struct conversion {
    int cause; /* 0 if all was converted */
    size_t in_left, out_left;
    char text[64];
};

typedef size_t convert_fn(iconv_t, char **, size_t *, char **, size_t *);

static struct conversion convert(convert_fn *function, iconv_t converter, char *in, size_t bytes,
                                 size_t room)
{
    struct conversion result = { .in_left = bytes, .out_left = room };
    char *out = result.text;

    if (function(converter, &in, &result.in_left, &out, &result.out_left) == (size_t)-1)
        result.cause = errno;
    return result;
}

struct pair {
    const char *to, *from;
    iconv_t own, glibcs;
};

static struct pair open_pair(const char *to, const char *from)
{
    struct pair pair = { to, from, test_keep(encodings_open(to, from)), iconv_open(to, from) };

    ck_assert((intptr_t)pair.own != -1 && (intptr_t)pair.glibcs != -1);
    return pair;
}

static void compare(struct pair pair, char *in, size_t bytes, size_t room)
{
    struct conversion own = convert(encodings_convert, pair.own, in, bytes, room);
    struct conversion glibcs = convert(iconv, pair.glibcs, in, bytes, room);

    if (own.cause != glibcs.cause || own.in_left != glibcs.in_left ||
        own.out_left != glibcs.out_left || memcmp(own.text, glibcs.text, room - own.out_left) != 0)
        test_fail("%s to %s, %zu bytes from %02hhx: errno %d with %zu left, not %d with %zu",
                  pair.from, pair.to, bytes, in[0], own.cause, own.in_left, glibcs.cause,
                  glibcs.in_left);
}

TEST(every_byte_of_every_code_page_is_read_and_written)
{
    size_t pages = 0;

    for (const struct code_page *page = code_pages; page->name; page++, pages++) {
        struct pair reading = open_pair("UTF-8", page->name);
        struct pair writing = open_pair(page->name, "UTF-8");

        for (int byte = 0; byte < 256; byte++) {
            char in = (char)byte;
            struct conversion read = convert(iconv, reading.glibcs, &in, 1, 4);

            compare(reading, &in, 1, 4);
            compare(writing, read.text, 4 - read.out_left, 4);
        }
        compare(writing, test_format("a中"), 4, 4);
    }
    ck_assert_uint_gt(pages, 40);
}

static const char *const unicode[][2] = {
    { "UTF-8", "UTF-8" },    { "UTF-8", "UTF-16LE" }, { "UTF-8", "UTF-16BE" },
    { "UTF-16LE", "UTF-8" }, { "UTF-16BE", "UTF-8" },
};

/* Every text of up to four of these bytes, which lie on both sides of each rule. Above U+10FFFF,
 * which glibc lets through to the parser, is left out. */
TEST_EACH(whole_broken_and_cut_characters_are_told_apart, unicode)
{
    static const unsigned char edges[] = { 0x00, 0x41, 0x7f, 0x80, 0x8f, 0x9f, 0xa0,
                                           0xbf, 0xc1, 0xc2, 0xd7, 0xd8, 0xdb, 0xdc,
                                           0xdf, 0xe0, 0xed, 0xf0, 0xf3, 0xff };
    const size_t n = COUNT_OF(edges);
    struct pair pair = open_pair(unicode[_i][0], unicode[_i][1]);

    for (size_t i = 0; i < n * n * n * n; i++) {
        char in[] = { (char)edges[i % n], (char)edges[i / n % n], (char)edges[i / n / n % n],
                      (char)edges[i / n / n / n] };

        for (size_t bytes = 1; bytes <= sizeof in; bytes++)
            compare(pair, in, bytes, 16);
    }
}

TEST(a_character_that_does_not_fit_is_left_for_the_next_call)
{
    for (size_t room = 0; room < 10; room++)
        compare(open_pair("UTF-8", "windows-1252"), test_format("a\xe9\x80z"), 4, room);
}

TEST(an_unknown_encoding_is_refused)
{
    ck_assert_int_eq((intptr_t)encodings_open("UTF-8", "Shift_JIS"), -1);
    ck_assert_int_eq(errno, EINVAL);
}
