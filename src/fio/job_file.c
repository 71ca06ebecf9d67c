#include "fio/job_file.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/names.h"
#include "fio/values.h"

/* An option of the section that is being read. */
struct line {
    enum job_option option;
    char *value; /* NULL if it is bare */
    struct origin origin;
};

struct reader {
    struct job_list *jobs;
    struct job_file_rules rules;
    struct diagnostics *list;
    size_t bytes; /* so far, against the limit */
    unsigned includes, depth;
    bool stopped; /* by a limit */

    bool in_section, skips_section;
    struct line *lines; /* they wait for the section's end, since a kb_base may follow them */
    size_t line_count;
};

/* Takes the next line off a text, without its comment and the blanks around it. To be freed. */
static char *next_line(const char **text)
{
    size_t length = strcspn(*text, "\r\n");
    char *line = text_format("%.*s", (int)strcspn(*text, "\r\n#;"), *text);
    char *trimmed = fio_trimmed(line);

    *text += length + (text_starts_with(*text + length, "\r\n") ? 2 : (*text)[length] != '\0');
    free(line);
    return trimmed;
}

bool job_file_recognise(const struct xml_source *source)
{
    const char *dot = strrchr(source->name, '.');
    bool has_section = false;

    if (strstr(source->text, "<Profile") || strstr(source->text, "<Results"))
        return false;
    /* A page may have left a title or a line of backticks above the job. */
    const char *text = source->text;
    for (int lines = 0; *text && !has_section && lines < 1000; lines++) {
        char *line = next_line(&text);

        has_section = *line == '[' && line[strlen(line) - 1] == ']';
        free(line);
    }
    return has_section || (dot && strcmp(dot, ".fio") == 0);
}

static bool spend(struct reader *reader, size_t bytes, struct origin origin)
{
    reader->bytes += bytes;
    if (reader->bytes <= LIMIT_JOB_FILE_BYTES)
        return true;
    reader->stopped = true;
    return diagnose_error(reader->list, origin,
                          "the job file is over the limit of 1 MiB, which counts what it includes");
}

/* Writes what the variable at `text` stands for. Returns its length, or 0 if it is none of these.
 */
static size_t put_machine_variable(FILE *out, const char *text)
{
    const struct {
        const char *name;
        long value;
    } variables[] = {
        { "$pagesize", sysconf(_SC_PAGESIZE) },
        { "$ncpus", sysconf(_SC_NPROCESSORS_ONLN) },
        { "$mb_memory", sysconf(_SC_PHYS_PAGES) / (long)(MIB / (uint64_t)getpagesize()) },
    };

    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        if (text_starts_with(text, variables[i].name)) {
            fprintf(out, "%ld", variables[i].value);
            return strlen(variables[i].name);
        }
    }
    return 0;
}

static bool put_environment_variable(struct reader *reader, FILE *out, const char *name,
                                     struct origin origin)
{
    if (!reader->rules.reaches_out)
        return diagnose_error(reader->list, origin,
                              "${%.64s} is refused, since a profile never reads the environment. "
                              "Write its value, or run the job with diskspd-fio",
                              name);

    const char *value = getenv(name);

    fputs(value ? value : "", out);
    return spend(reader, value ? strlen(value) : 0, origin);
}

/* The value with its variables filled in, to be freed; or NULL. */
static char *expand(struct reader *reader, enum job_option option, const char *text,
                    struct origin origin)
{
    bool valid = true, may_calculate = false;
    struct strbuf filled;
    uint64_t result;

    strbuf_open(&filled);
    while (valid && *text) {
        size_t length = 0;

        if (text_starts_with(text, "${")) {
            length = strcspn(text, "}");

            char *name = text_format("%.*s", (int)length - 2, text + 2);

            valid = text[length++] ? put_environment_variable(reader, filled.stream, name, origin)
                                   : diagnose_error(reader->list, origin, "${ has no closing }");
            free(name);
        } else if (*text == '$') {
            length = put_machine_variable(filled.stream, text);
            may_calculate = may_calculate || length > 0;
        }
        if (length == 0)
            fputc(text[length++], filled.stream);
        text += length;
    }
    strbuf_close(&filled);
    if (valid && !(may_calculate && job_options[option].kind >= OPTION_WORDS &&
                   fio_calculate(filled.text, &result)))
        return filled.text;
    free(filled.text);
    return valid ? text_format("%" PRIu64, result) : NULL;
}

static void end_section(struct reader *reader)
{
    for (int turn = 0; turn < 2; turn++)
        for (struct line *line = reader->lines; line && line < reader->lines + reader->line_count;
             line++)
            if ((line->option == JOB_KB_BASE) == (turn == 0))
                job_list_set(reader->jobs, line->option, line->value, line->origin, reader->list);
    while (reader->line_count > 0)
        free(reader->lines[--reader->line_count].value);
    free(reader->lines);
    reader->lines = NULL;
}

static void read_heading(struct reader *reader, char *line, struct origin origin)
{
    const struct names *chosen = reader->rules.sections;
    size_t length = strlen(line);

    if (reader->depth > 0) {
        diagnose_error(reader->list, origin, "an included file holds options, and no [sections]");
        return;
    }
    end_section(reader);
    reader->in_section = reader->skips_section = true;
    if (line[length - 1] != ']') {
        diagnose_error(reader->list, origin,
                       "a section's name stands alone on its line, between [ and ]");
        return;
    }
    line[length - 1] = '\0';

    char *name = fio_trimmed(line + 1);

    reader->skips_section =
        chosen && chosen->count > 0 && strcmp(name, "global") != 0 && !names_have(chosen, name);
    if (!reader->skips_section && !job_list_begin(reader->jobs, name, origin, reader->list))
        reader->stopped = true;
    free(name);
}

static void read_option(struct reader *reader, char *line, struct origin origin)
{
    char *after_key = line;
    char *key = fio_trimmed(strsep(&after_key, "="));
    char *typed = after_key ? fio_trimmed(after_key) : NULL;
    enum job_option option = job_option_find(key);
    char *value = NULL;

    if (option == JOB_OPTION_COUNT)
        job_refuse_name(key, origin, reader->list);
    else if (!typed || (value = expand(reader, option, typed, origin)))
        *ARRAY_APPEND(reader->lines, reader->line_count) = (struct line){ option, value, origin };
    free(key);
    free(typed);
}

static void read_text(struct reader *reader, const struct xml_source *source);

static void include(struct reader *reader, const char *typed, struct origin origin)
{
    char *name = fio_trimmed(typed);
    const char *slash = *name == '/' ? NULL : strrchr(origin.source, '/');
    char *path = slash ? text_format("%.*s/%s", (int)(slash - origin.source), origin.source, name)
                       : text_format("%s%s", strcmp(name, "-") == 0 ? "./" : "", name);
    struct xml_source source;
    struct stat status;
    struct error err;

    if (!reader->rules.reaches_out) {
        diagnose_error(reader->list, origin,
                       "include is refused in a job that serves as a profile. Copy the lines in, "
                       "or run the job with diskspd-fio");
    } else if (reader->depth == LIMIT_INCLUDE_DEPTH) {
        diagnose_error(reader->list, origin, "include goes deeper than the limit of %d files",
                       LIMIT_INCLUDE_DEPTH);
        reader->stopped = true;
    } else if (++reader->includes > LIMIT_INCLUDES) {
        diagnose_error(reader->list, origin, "there are more includes than the limit of 4,096");
        reader->stopped = true;
    } else if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
        /* Anything else could block, or never end. */
        diagnose_error(reader->list, origin, "cannot include %s, which is no regular file", path);
    } else if (!xml_source_read_head(path, &source, &err)) {
        diagnose_error(reader->list, origin, "include: %s", err.text);
    } else {
        if (!names_have(&reader->jobs->inputs, path))
            names_add(&reader->jobs->inputs, path);
        reader->depth++;
        read_text(reader, &source);
        reader->depth--;
        xml_source_free(&source);
    }
    free(name);
    free(path);
}

static void read_line(struct reader *reader, char *line, struct origin origin)
{
    static const char include_word[] = "include ";

    if (*line == '[')
        read_heading(reader, line, origin);
    else if (!reader->in_section)
        diagnose_error(
            reader->list, origin,
            "this line stands outside any section; a job file starts with [global] or [NAME]");
    else if (reader->skips_section)
        return;
    else if (text_starts_with(line, include_word))
        include(reader, line + strlen(include_word), origin);
    else
        read_option(reader, line, origin);
}

static void read_text(struct reader *reader, const struct xml_source *source)
{
    struct origin origin = { .source = job_list_keep(reader->jobs, source->name) };

    if (!spend(reader, source->bytes, origin))
        return;
    if (source->guessed_encoding)
        diagnose_warning(reader->list, origin, XML_GUESSED_ENCODING);
    if (strlen(source->text) < source->bytes)
        diagnose_error(reader->list, origin, "this is no job file: it holds a zero byte");
    for (const char *text = source->text;
         *text && !reader->stopped && reader->list->error_count <= DIAGNOSTICS_LIMIT;) {
        char *line = next_line(&text);

        origin.line++;
        /* Backticks fence a job in Markdown. */
        if (*line && !text_starts_with(line, "```"))
            read_line(reader, line, origin);
        free(line);
    }
}

bool job_file_read(struct job_list *jobs, const struct xml_source *source,
                   struct job_file_rules rules, struct diagnostics *list)
{
    struct reader reader = { jobs, rules, list, .bytes = 0 };
    size_t errors_before = list->error_count;
    struct job global = jobs->global;

    read_text(&reader, source);
    end_section(&reader);
    jobs->global = global;
    return list->error_count == errors_before;
}

bool job_file_load(struct job_list *jobs, const char *path, struct job_file_rules rules,
                   struct diagnostics *list)
{
    struct xml_source source;
    struct error err;

    if (!xml_source_read_head(path, &source, &err))
        return diagnose_error(list, (struct origin){ 0 }, "%s", err.text);
    if (strcmp(path, "-") != 0)
        names_add(&jobs->inputs, path);

    bool read = job_file_read(jobs, &source, rules, list);

    xml_source_free(&source);
    return read;
}
