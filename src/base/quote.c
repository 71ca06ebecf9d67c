#include "base/quote.h"

#include <inttypes.h>
#include <string.h>

#include "base/utf8.h"

/* Controls, what breaks or reorders a line, and the two characters that XML cannot hold. */
static bool is_control(uint32_t code)
{
    return code < ' ' || utf8_steers_terminal(code) || code == 0x2028 || code == 0x2029 ||
           code == 0xfffe || code == 0xffff;
}

/* The length of the first character, or 0 if it must be escaped. */
static size_t printable_length(const char *text)
{
    uint32_t code;
    size_t length = utf8_decode(text, &code);

    return is_control(code) ? 0 : length;
}

static bool is_printable(const char *text)
{
    for (size_t length; *text; text += length)
        if ((length = printable_length(text)) == 0)
            return false;
    return true;
}

char *quote_for_terminal(const char *text)
{
    struct strbuf shown;

    if (is_printable(text))
        return text_copy(text);
    strbuf_open(&shown);
    while (*text) {
        uint32_t code;
        size_t length = utf8_decode(text, &code);

        if (printable_length(text))
            fwrite(text, 1, length, shown.stream);
        else if (length > 1)
            fprintf(shown.stream, "\\u%04" PRIx32, code);
        else
            fprintf(shown.stream, "\\x%02x", (unsigned char)*text);
        text += length ? length : 1;
    }
    strbuf_close(&shown);
    return shown.text;
}

/* "#" and "~" are special only where a word, or the value of an assignment, begins. */
static bool needs_quotes(const char *word)
{
    return !*word || strchr("#~", *word) || strpbrk(word, " !\"$&'()*;<>?[\\]^`{|}") ||
           strstr(word, "=~") || strstr(word, ":~");
}

static void put_quoted(FILE *out, const char *word)
{
    fputc('\'', out);
    for (; *word; word++) {
        if (*word == '\'')
            fputs("'\\''", out);
        else
            fputc(*word, out);
    }
    fputc('\'', out);
}

/* In octal, because shells disagree on where a hexadecimal escape ends. */
static void put_escaped(FILE *out, const char *word)
{
    fputs("$'", out);
    while (*word) {
        size_t length = strchr("'\\", *word) ? 0 : printable_length(word);

        if (length)
            fwrite(word, 1, length, out);
        else
            fprintf(out, "\\%03o", (unsigned char)*word);
        word += length ? length : 1;
    }
    fputc('\'', out);
}

char *quote_command(int count, char *const words[])
{
    struct strbuf line;

    strbuf_open(&line);
    for (int i = 0; i < count; i++) {
        if (i > 0)
            fputc(' ', line.stream);
        if (!is_printable(words[i]))
            put_escaped(line.stream, words[i]);
        else if (needs_quotes(words[i]))
            put_quoted(line.stream, words[i]);
        else
            fputs(words[i], line.stream);
    }
    strbuf_close(&line);
    return line.text;
}
