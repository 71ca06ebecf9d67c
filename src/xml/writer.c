#include "xml/writer.h"

#include <assert.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/utf8.h"

static const char replacement[] = "\xef\xbf\xbd";

/* The length of the first character, or 0 if XML cannot hold it. */
static size_t allowed_length(const char *text)
{
    uint32_t code;
    size_t length = utf8_decode(text, &code);
    bool control = code < ' ' && code != '\t' && code != '\n' && code != '\r';

    return control || code == 0xfffe || code == 0xffff ? 0 : length;
}

char *xml_clean_text(const char *text)
{
    char *clean = memory_zeroed(strlen(text) + 1, sizeof replacement - 1);
    char *end = clean;

    while (*text) {
        size_t length = allowed_length(text);

        end = length ? mempcpy(end, text, length) : stpcpy(end, replacement);
        text += length ? length : 1;
    }
    return clean;
}

/* Line ends are escaped too: an element keeps to one line, and a parser gives them back as is. */
static const char *const escapes[UCHAR_MAX + 1] = {
    ['&'] = "&amp;",  ['<'] = "&lt;",   ['>'] = "&gt;",
    ['\n'] = "&#10;", ['\r'] = "&#13;", ['\t'] = "&#9;",
};

static void put_escaped(const struct xml_writer *writer, const char *text, bool in_attribute)
{
    FILE *out = writer->out;
    const char *plain = text;

    while (*text) {
        size_t length = allowed_length(text);
        const char *escape = length ? escapes[(unsigned char)*text] : replacement;
        char reference[sizeof "&#1114111;"];
        uint32_t code;

        if (in_attribute && *text == '"')
            escape = "&quot;";
        if (!escape && !writer->raw_controls && utf8_decode(text, &code) &&
            utf8_steers_terminal(code)) {
            snprintf(reference, sizeof reference, "&#%u;", code & 0xffffU);
            escape = reference;
        }
        if (!escape) {
            text += length;
            continue;
        }
        fwrite(plain, 1, (size_t)(text - plain), out);
        fputs(escape, out);
        text += length ? length : 1;
        plain = text;
    }
    fputs(plain, out);
}

__attribute__((format(printf, 3, 0))) static void
put_formatted(const struct xml_writer *writer, bool in_attribute, const char *format, va_list args)
{
    char *text = text_vformat(format, args);

    put_escaped(writer, text, in_attribute);
    free(text);
}

static void end_start_tag(struct xml_writer *writer, const char *ending)
{
    if (writer->in_tag)
        fputs(ending, writer->out);
    writer->in_tag = false;
}

static void put_indent(const struct xml_writer *writer)
{
    fprintf(writer->out, "%*s", (int)(2 * (writer->indent + writer->depth)), "");
}

void xml_open(struct xml_writer *writer, const char *name)
{
    assert(writer->depth < XML_WRITER_LEVELS);
    end_start_tag(writer, ">\n");
    put_indent(writer);
    fprintf(writer->out, "<%s", name);
    writer->names[writer->depth++] = name;
    writer->in_tag = true;
    writer->has_text = false;
}

void xml_attribute(struct xml_writer *writer, const char *name, const char *format, ...)
{
    va_list args;

    assert(writer->in_tag);
    fprintf(writer->out, " %s=\"", name);
    va_start(args, format);
    put_formatted(writer, true, format, args);
    va_end(args);
    fputc('"', writer->out);
}

void xml_attribute_if(struct xml_writer *writer, const char *name, const char *text)
{
    if (text)
        xml_attribute(writer, name, "%s", text);
}

void xml_attribute_list(struct xml_writer *writer, const char *name, struct strbuf *list)
{
    strbuf_close(list);
    xml_attribute(writer, name, "%s", list->text + (list->bytes > 0));
    free(list->text);
}

static void begin_text(struct xml_writer *writer)
{
    end_start_tag(writer, ">");
    writer->has_text = true;
}

void xml_text(struct xml_writer *writer, const char *format, ...)
{
    va_list args;

    begin_text(writer);
    va_start(args, format);
    put_formatted(writer, false, format, args);
    va_end(args);
}

void xml_close(struct xml_writer *writer)
{
    assert(writer->depth > 0);
    writer->depth--;
    if (writer->in_tag) {
        end_start_tag(writer, "/>\n");
        return;
    }
    if (!writer->has_text)
        put_indent(writer);
    fprintf(writer->out, "</%s>\n", writer->names[writer->depth]);
    writer->has_text = false;
}

void xml_element(struct xml_writer *writer, const char *name, const char *format, ...)
{
    va_list args;

    xml_open(writer, name);
    begin_text(writer);
    va_start(args, format);
    put_formatted(writer, false, format, args);
    va_end(args);
    xml_close(writer);
}

void xml_lines(struct xml_writer *writer, const char *lines)
{
    end_start_tag(writer, ">\n");
    while (*lines) {
        size_t length = strcspn(lines, "\n");

        put_indent(writer);
        fwrite(lines, 1, length, writer->out);
        fputc('\n', writer->out);
        lines += length + (lines[length] == '\n');
    }
}
