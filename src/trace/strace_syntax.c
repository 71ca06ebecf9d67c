#include "trace/strace_syntax.h"

#include <limits.h>

#include "trace/scan.h"

enum { MAX_PID = 1 << 22 };

const char strace_no_text[] = "";

static bool is_word_char(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || scan_is_digit(c) || c == '_';
}

static bool drop_ending(struct strace_span *span, const char *ending)
{
    size_t length = strlen(ending);

    if (span->end - span->at < (ptrdiff_t)length || memcmp(span->end - length, ending, length) != 0)
        return false;
    span->end -= length;
    return true;
}

/* "123 " in a file, and "[pid 123] " on a terminal. With -Y the program's name follows the number.
 */
static void take_pid(const char **at, struct strace_line *line)
{
    const char *next = *at;
    bool has_bracket = scan_text(&next, "[pid");
    uint64_t pid;

    scan_blanks(&next);
    if (!scan_decimal(&next, &pid) || pid > MAX_PID)
        return;
    if (*next == '<') {
        next += strcspn(next, ">\r\n");
        scan_char(&next, '>');
    }
    if ((has_bracket && !scan_char(&next, ']')) || !scan_blanks(&next))
        return;
    line->pid = (uint32_t)pid;
    *at = next;
}

static bool take_time(const char **at, struct strace_line *line)
{
    uint64_t minutes;

    scan_blanks(at);
    if (!scan_seconds(at, &line->time_ns))
        return true;
    line->clock = STRACE_SECONDS;
    if (scan_char(at, ':')) {
        uint64_t hours = line->time_ns / NS_PER_S;

        if (hours > 23 || !scan_decimal(at, &minutes) || minutes > 59 || !scan_char(at, ':') ||
            !scan_seconds(at, &line->time_ns) || line->time_ns >= 61 * NS_PER_S)
            return false;
        line->clock = STRACE_TIME_OF_DAY;
        line->time_ns += (hours * 60 + minutes) * 60 * NS_PER_S;
    }
    return scan_blanks(at);
}

/* What -r beside -t, -n and -i put before the call. */
static bool skip_extras(const char **at)
{
    while (**at == '(' || (**at == '[' && strncmp(*at, "[ Process", 9) != 0)) {
        *at += strcspn(*at, ")]\r\n");
        if (!scan_char(at, ')') && !scan_char(at, ']'))
            return false;
        scan_blanks(at);
    }
    return true;
}

bool strace_read_line(const char *text, const char *end, struct strace_line *line)
{
    const char *at = text;
    uint64_t pid;

    *line = (struct strace_line){ .kind = STRACE_REMARK };
    take_pid(&at, line);
    if (!take_time(&at, line) || !skip_extras(&at))
        return false;
    if (scan_text(&at, "[ Process PID="))
        return drop_ending(&(struct strace_span){ at, end }, " mode. ]");
    if (scan_text(&at, "--- "))
        return drop_ending(&(struct strace_span){ at, end }, " ---");
    if (scan_text(&at, "+++ ")) {
        line->kind = STRACE_EXIT;
        if (scan_text(&at, "superseded by execve in pid ") && scan_decimal(&at, &pid)) {
            line->kind = STRACE_SUPERSEDED;
            line->other_pid = (uint32_t)pid;
        }
        return drop_ending(&(struct strace_span){ at, end }, " +++");
    }
    line->kind = scan_text(&at, "<... ") ? STRACE_RESUMED : STRACE_CALL;
    line->name.at = at;
    while (is_word_char(*at) || *at == '?')
        at++;
    line->name.end = at;
    if (at == line->name.at || !scan_text(&at, line->kind == STRACE_CALL ? "(" : " resumed>"))
        return false;
    line->rest = (struct strace_span){ at, end };
    if (!drop_ending(&(struct strace_span){ at, end }, " ...>"))
        return true;

    const char *remark = memrchr(at, '<', (size_t)(end - at));

    if (!remark || remark == at)
        return false;
    line->rest.end = remark - 1;
    line->kind = line->kind == STRACE_RESUMED || scan_text(&remark, "<detached")
                     ? STRACE_REMARK
                     : STRACE_UNFINISHED;
    return true;
}

bool strace_has_result(struct strace_span rest)
{
    for (const char *at = rest.end; (at = memrchr(rest.at, '=', (size_t)(at - rest.at)));)
        if (at > rest.at && at[-1] == ' ' && at[1] == ' ')
            return true;
    return false;
}

bool strace_read_duration(struct strace_span rest, uint64_t *duration_ns)
{
    const char *at = memrchr(rest.at, '<', (size_t)(rest.end - rest.at));

    return at && at > rest.at && at[-1] == ' ' && scan_char(&at, '<') &&
           scan_seconds(&at, duration_ns) && at + 1 == rest.end;
}

/* From an opening quotation mark to after the closing one. */
static const char *skip_string(const char *at, const char *end)
{
    for (const char *start = ++at; (at = memchr(at, '"', (size_t)(end - at))); at++) {
        const char *slashes = at;

        while (slashes > start && slashes[-1] == '\\')
            slashes--;
        if ((at - slashes) % 2 == 0)
            return at + 1;
    }
    return end;
}

/* From the '<' after a descriptor. A path has its own < and > escaped, but with -yy a device has
 * "<char 1:3>" after it, and a socket is like "TCP:[a->b]" and may hold a string. */
static const char *skip_annotation(const char *at, const char *end)
{
    if (at[1] == '/') {
        at = memchr(at, '>', (size_t)(end - at));
        return at ? at + 1 : end;
    }
    for (int depth = 0; at < end;) {
        if (*at == '"' && depth > 0) {
            at = skip_string(at, end);
            continue;
        }
        depth += (*at == '[' && (depth > 0 || at[-1] == ':')) - (*at == ']' && depth > 0);
        if (*at++ == '>' && depth == 0)
            break;
    }
    return at;
}

/* Gives the comma or the closing bracket that ends an item, or `end`. */
static const char *skip_item(const char *at, const char *end)
{
    static const bool is_special[256] = {
        ['"'] = true, ['<'] = true, [','] = true, ['('] = true, [')'] = true,
        ['['] = true, [']'] = true, ['{'] = true, ['}'] = true
    };
    const char *start = at;

    for (size_t depth = 0; at < end;) {
        if (!is_special[(unsigned char)*at]) {
            at++;
        } else if (*at == '"') {
            at = skip_string(at, end);
        } else if (*at == '<') {
            bool is_shift = at[1] == '<' || (at > start && at[-1] == '<');

            at = is_shift || at == start || at[-1] == ' ' ? at + 1 : skip_annotation(at, end);
        } else if (*at == '(' || *at == '[' || *at == '{') {
            depth++, at++;
        } else if (depth == 0) {
            break;
        } else {
            depth -= *at++ != ',';
        }
    }
    return at;
}

bool strace_take_item(struct strace_span *list, struct strace_span *item)
{
    const char *at = list->at;

    while (at < list->end && *at == ' ')
        at++;
    *item = (struct strace_span){ at, skip_item(at, list->end) };
    list->at = item->end + (item->end < list->end && *item->end == ',');
    return list->at != at;
}

bool strace_read_call(struct strace_span rest, struct strace_call *call)
{
    struct strace_span item;
    size_t count = 0;

    while (strace_take_item(&rest, &item))
        if (count < STRACE_MAX_ARGS)
            call->args[count++] = item;
    while (count < STRACE_MAX_ARGS)
        call->args[count++] = (struct strace_span){ rest.end, rest.end };

    const char *at = rest.at;

    if (!scan_char(&at, ')') || !scan_blanks(&at) || !scan_text(&at, "= "))
        return false;
    call->result = (struct strace_span){ at, rest.end };
    call->has_returned = *at != '?';
    call->has_failed = *at == '-';
    call->value = 0;
    return !call->has_returned || call->has_failed || scan_number(&at, &call->value);
}

struct strace_span strace_member(struct strace_span structure, const char *name)
{
    struct strace_span item;

    if (structure.at < structure.end && scan_char(&structure.at, '{'))
        while (strace_take_item(&structure, &item))
            if (scan_text(&item.at, name) && scan_char(&item.at, '='))
                return item;
    return STRACE_NOTHING;
}

bool strace_has_word(struct strace_span span, const char *word)
{
    for (const char *at = span.at;
         at < span.end && (at = memchr(at, *word, (size_t)(span.end - at))); at++) {
        const char *after = at;

        if ((at == span.at || !is_word_char(at[-1])) && scan_text(&after, word) &&
            !is_word_char(*after))
            return true;
    }
    return false;
}

/* After a backslash. Gives 0 for what no path can hold. */
static char take_escape(const char **at)
{
    static const char letters[] = "ntrvf\\\"", meanings[] = "\n\t\r\v\f\\\"";
    const char *letter = **at ? strchr(letters, **at) : NULL;
    int value = 0;

    if (letter) {
        ++*at;
        return meanings[letter - letters];
    }
    if (scan_char(at, 'x'))
        for (int i = 0; i < 2 && scan_hex_digit(**at) >= 0; i++)
            value = value * 16 + scan_hex_digit(*(*at)++);
    else
        for (int i = 0; i < 3 && **at >= '0' && **at <= '7'; i++)
            value = value * 8 + *(*at)++ - '0';
    return (char)value;
}

/* Undoes the escapes up to one of `stops`, which includes the backslash. Gives the text's end. */
static char *take_text(const char **at, const char *stops, char text[TRACE_PATH_BYTES])
{
    for (char *out = text;; out++) {
        size_t length = strcspn(*at, stops);

        if (length >= TRACE_PATH_BYTES - (size_t)(out - text))
            return NULL;
        out = mempcpy(out, *at, length);
        *at += length;
        *out = '\0';
        if (!scan_char(at, '\\'))
            return out;
        *out = take_escape(at);
        if (!*out)
            return NULL;
    }
}

bool strace_read_string(struct strace_span span, char text[TRACE_PATH_BYTES])
{
    const char *at = span.at;

    return scan_char(&at, '"') && take_text(&at, "\"\\", text) && at + 1 == span.end;
}

bool strace_read_descriptor(struct strace_span span, struct strace_descriptor *descriptor,
                            char path[TRACE_PATH_BYTES])
{
    const char *at = span.at;
    uint64_t number;
    char *end;

    *descriptor = (struct strace_descriptor){ .number = -1 };
    if (scan_number(&at, &number))
        descriptor->number = number <= INT_MAX ? (int)number : -1;
    else if (!scan_text(&at, "AT_FDCWD") && !(scan_char(&at, '-') && scan_decimal(&at, &number)))
        return false;
    if (scan_text(&at, " /* AT_FDCWD"))
        scan_text(&at, " */");
    if (!scan_char(&at, '<') || !(end = take_text(&at, "<>\\", path))) {
        *path = '\0';
        return true;
    }

    /* Older versions leave the kernel's remark in the path. */
    struct strace_span text = { path, end };

    descriptor->has_path = true;
    descriptor->is_block_device = scan_text(&at, "<block ");
    descriptor->is_character_device = scan_text(&at, "<char ");
    descriptor->is_deleted = scan_text(&at, ">(deleted)") || scan_text(&at, "> (deleted)") ||
                             drop_ending(&text, " (deleted)");
    path[text.end - path] = '\0';
    return true;
}
