#include "encodings.h"

#include <ctype.h>
#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/utf8.h"

enum form { FORM_UTF8, FORM_UTF16LE, FORM_UTF16BE, FORM_CODE_PAGE };

struct encoding {
    enum form form;
    const struct code_page *page;
};

struct converter {
    struct encoding from, to;
};

/* Returned in place of a character's length. */
enum { INVALID = 0, INCOMPLETE = -1 };

enum { LONGEST_BYTES = 4 };

/* Windows-1252, WINDOWS1252 and windows_1252 are one name. */
static bool same_name(const char *a, const char *b)
{
    for (;; a++, b++) {
        a += strspn(a, "-_");
        b += strspn(b, "-_");
        if (toupper((unsigned char)*a) != toupper((unsigned char)*b))
            return false;
        if (!*a)
            return true;
    }
}

static bool find(const char *name, struct encoding *encoding)
{
    static const char *const names[] = {
        [FORM_UTF8] = "UTF-8", [FORM_UTF16LE] = "UTF-16LE", [FORM_UTF16BE] = "UTF-16BE"
    };

    for (enum form form = FORM_UTF8; form < FORM_CODE_PAGE; form++) {
        *encoding = (struct encoding){ form, NULL };
        if (same_name(name, names[form]))
            return true;
    }
    for (const struct code_page *page = code_pages; page->name; page++) {
        *encoding = (struct encoding){ FORM_CODE_PAGE, page };
        if (same_name(name, page->name))
            return true;
    }
    return false;
}

static int read_utf8(const unsigned char *in, size_t left, uint32_t *code)
{
    char padded[LONGEST_BYTES + 1] = "";
    size_t held = left < LONGEST_BYTES ? left : LONGEST_BYTES;

    memcpy(padded, in, held);

    size_t length = utf8_decode(padded, code);
    size_t wanted = in[0] < 0xe0 ? 2 : in[0] < 0xf0 ? 3 : 4;

    if (length > 0 || in[0] < 0xc2 || in[0] > 0xf7 || held >= wanted)
        return (int)length;
    for (size_t i = 1; i < held; i++)
        if ((in[i] & 0xc0) != 0x80)
            return INVALID;
    return INCOMPLETE;
}

static uint32_t unit_at(const unsigned char *in, bool big)
{
    return (uint32_t)in[!big] << 8 | in[big];
}

static int read_utf16(const unsigned char *in, size_t left, bool big, uint32_t *code)
{
    if (left < 2)
        return INCOMPLETE;
    *code = unit_at(in, big);
    if (*code < 0xd800 || *code >= 0xe000)
        return 2;
    if (*code >= 0xdc00)
        return INVALID;
    if (left < 4)
        return INCOMPLETE;

    uint32_t low = unit_at(in + 2, big);

    *code = 0x10000 + ((*code & 0x3ff) << 10 | (low & 0x3ff));
    return low >= 0xdc00 && low < 0xe000 ? 4 : INVALID;
}

static int read_character(struct encoding from, const unsigned char *in, size_t left,
                          uint32_t *code)
{
    if (from.form == FORM_UTF16LE || from.form == FORM_UTF16BE)
        return read_utf16(in, left, from.form == FORM_UTF16BE, code);
    *code = in[0];
    if (in[0] < 0x80)
        return 1;
    if (from.form == FORM_UTF8)
        return read_utf8(in, left, code);
    *code = from.page->upper[in[0] - 0x80];
    return *code ? 1 : INVALID;
}

static size_t write_utf8(uint32_t code, unsigned char *out)
{
    size_t length = code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;

    for (size_t i = length - 1; i > 0; i--, code >>= 6)
        out[i] = (unsigned char)(0x80 | (code & 0x3f));
    out[0] = (unsigned char)(0xf00U >> length | code);
    return length;
}

static size_t write_unit(uint32_t unit, bool big, unsigned char *out)
{
    out[!big] = (unsigned char)(unit >> 8);
    out[big] = (unsigned char)unit;
    return 2;
}

static size_t write_utf16(uint32_t code, bool big, unsigned char *out)
{
    if (code < 0x10000)
        return write_unit(code, big, out);
    write_unit(0xd800 | (code - 0x10000) >> 10, big, out);
    return 2 + write_unit(0xdc00 | (code & 0x3ff), big, out + 2);
}

static size_t write_character(struct encoding to, uint32_t code, unsigned char out[LONGEST_BYTES])
{
    if (to.form == FORM_UTF16LE || to.form == FORM_UTF16BE)
        return write_utf16(code, to.form == FORM_UTF16BE, out);
    out[0] = (unsigned char)code;
    if (code < 0x80)
        return 1;
    if (to.form == FORM_UTF8)
        return write_utf8(code, out);
    for (size_t i = 0; i < COUNT_OF(to.page->upper); i++) {
        out[0] = (unsigned char)(0x80 + i);
        if (to.page->upper[i] == code)
            return 1;
    }
    return INVALID;
}

iconv_t encodings_open(const char *to, const char *from)
{
    struct converter converter;

    if (find(from, &converter.from) && find(to, &converter.to))
        return memory_copy(&converter, 1, sizeof converter);
    errno = EINVAL;
    return (iconv_t)-1; /* NOLINT(performance-no-int-to-ptr): as POSIX has it */
}

static size_t fail(int cause)
{
    errno = cause;
    return (size_t)-1;
}

size_t encodings_convert(iconv_t converter, char **in, size_t *in_left, char **out,
                         size_t *out_left)
{
    const struct converter *own = converter;

    while (in && *in && *in_left > 0) {
        unsigned char bytes[LONGEST_BYTES];
        uint32_t code;
        int taken = read_character(own->from, (const unsigned char *)*in, *in_left, &code);
        size_t given = taken > 0 ? write_character(own->to, code, bytes) : INVALID;

        if (given == INVALID)
            return fail(taken == INCOMPLETE ? EINVAL : EILSEQ);
        if (given > *out_left)
            return fail(E2BIG);
        *out = mempcpy(*out, bytes, given);
        *out_left -= given;
        *in += taken;
        *in_left -= (size_t)taken;
    }
    return 0;
}

int encodings_close(iconv_t converter)
{
    free(converter);
    return 0;
}
