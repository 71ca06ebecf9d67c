#include "cli/options.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/names.h"
#include "base/quote.h"
#include "base/report_format.h"
#include "cli/flags.h"
#include "profile/suggest.h"
#include "profile/value.h"
#include "xml/writer.h"

#define SAVE_NS (60 * NS_PER_S)

/* The long options. */

struct long_use {
    const struct long_option *option;
    const char *value;    /* part of an argument; NULL if it takes none */
    struct origin origin; /* owns its text */
    struct options *options;
    struct diagnostics *list;
};

/* Adds an edit from the two sides of a sign. */
static struct profile_edit *add_pair(const struct long_use *use, enum edit_kind kind,
                                     const char *sign, size_t sign_length)
{
    char *left = text_format("%.*s", (int)(sign - use->value), use->value);
    char *key = value_trimmed(left);
    char *value = value_trimmed(sign + sign_length);
    struct profile_edit *edit = flags_add_edit(use->options, kind, key, value, use->origin.source);

    free(left);
    free(key);
    free(value);
    return edit;
}

static bool read_set(const struct long_use *use)
{
    const char *sign = strchr(use->value, '=');

    if (!sign)
        return diagnose_error(use->list, use->origin,
                              "this must be KEY=VALUE, as in --set BlockSize=8K");
    add_pair(use, EDIT_SET, sign, 1);
    return true;
}

static bool read_vary(const struct long_use *use)
{
    const char *sign = strchr(use->value, '=');

    if (!sign)
        return diagnose_error(use->list, use->origin,
                              "this must be a list or a range, as in --vary RequestCount=1,2,4 or "
                              "--vary Rate=100..9000");
    add_pair(use, EDIT_VARY, sign, 1);
    return true;
}

static bool set_key(const struct long_use *use, const char *key)
{
    char *value = value_trimmed(use->value);

    flags_add_edit(use->options, EDIT_SET, key, value, use->origin.source);
    free(value);
    return true;
}

static bool read_repeat(const struct long_use *use)
{
    return set_key(use, "Experiment.Repeat");
}

static bool read_precision(const struct long_use *use)
{
    return set_key(use, "Experiment.Precision");
}

static bool read_require(const struct long_use *use)
{
    const char *sign = strpbrk(use->value, "<>~");

    if (!sign || !sign[1 + strspn(sign + 1, "=" BLANKS)])
        return diagnose_error(use->list, use->origin,
                              "this must be a metric and a limit, in quotes to keep it from the "
                              "shell: 'p99<2ms', 'iops>5000' or 'iops~5%%'");

    struct profile_edit *edit = add_pair(use, EDIT_REQUIRE, sign, sign[1] == '=' ? 2 : 1);
    edit->attributes[0].name = *sign == '<' ? "Max" : *sign == '>' ? "Min" : "WorseBy";
    edit->attributes[0].value = edit->value;
    edit->value = NULL;
    edit->strict = *sign != '~' && sign[1] != '=';
    return true;
}

/* The length of the STYLESHEET in STYLESHEET:FILE, or 0. Either may hold colons of its own. */
static size_t stylesheet_length(const char *text)
{
    for (const char *colon = text; (colon = strchr(colon, ':')); colon++)
        if (report_names_stylesheet(text, (size_t)(colon - text)))
            return (size_t)(colon - text);
    return 0;
}

/* Release 1.0 took a.xsl:b.html for the name of a file, and that holds while there is no a.xsl. */
static bool is_one_file(const struct long_use *use, size_t stylesheet_bytes)
{
    char *stylesheet = text_format("%.*s", (int)stylesheet_bytes, use->value);
    enum report_format format;
    struct stat status;
    bool is_one = lstat(stylesheet, &status) != 0 && report_format_by_path(use->value, &format);

    if (is_one)
        diagnose_warning(use->list, use->origin,
                         "there is no stylesheet %s, so all of this is the name of a file for the "
                         "built-in %s report",
                         stylesheet, report_formats[format].name);
    free(stylesheet);
    return is_one;
}

static bool read_out(const struct long_use *use)
{
    struct options *options = use->options;
    size_t length = strcspn(use->value, ":");
    char *prefix = text_format("%.*s", (int)length, use->value);
    enum report_format format;
    bool named = use->value[length] && report_format_by_name(prefix, &format);

    free(prefix);
    if (!named && (length = stylesheet_length(use->value)) > 0 && !is_one_file(use, length)) {
        named = true;
        format = REPORT_OWN;
    }

    const char *path = named ? use->value + length + 1 : use->value;

    if (!*path || strcmp(path, "-") == 0)
        return diagnose_error(use->list, use->origin,
                              "this needs a file; -R chooses what goes to standard output");
    if (!named && !report_format_by_path(path, &format)) {
        char *formats = value_list_choices(report_format_names);

        diagnose_error(use->list, use->origin,
                       "the name does not tell the format: write FORMAT:FILE with %s", formats);
        free(formats);
        return false;
    }
    for (size_t i = 0; i < options->output_count; i++)
        if (strcmp(options->outputs[i].path, path) == 0)
            return diagnose_error(use->list, use->origin, "another --out names this file");
    *ARRAY_APPEND(options->outputs, options->output_count) = (struct output_option){
        format, text_copy(path),
        format == REPORT_OWN ? text_format("%.*s", (int)length, use->value) : NULL, false
    };
    return true;
}

static bool read_live(const struct long_use *use)
{
    struct options *options = use->options;
    size_t length = strcspn(use->value, ":");
    const char *path = use->value + length + (use->value[length] != '\0');
    enum live_format format = 0;

    while (format < LIVE_FORMAT_COUNT &&
           (strlen(live_format_names[format]) != length ||
            strncasecmp(live_format_names[format], use->value, length) != 0))
        format++;
    if (format == LIVE_FORMAT_COUNT || !*path) {
        char *formats = value_list_choices(live_format_names);

        diagnose_error(use->list, use->origin,
                       "this must be FORMAT:FILE with %s, as in --live jsonl:run.jsonl, or --live "
                       "text:- for standard error",
                       formats);
        free(formats);
        return false;
    }
    *ARRAY_APPEND(options->live, options->live_count) =
        (struct live_option){ format, strcmp(path, "-") == 0 ? NULL : text_copy(path) };
    return true;
}

static bool read_every(const struct long_use *use)
{
    char *value = value_trimmed(use->value);
    bool is_valid = value_parse(F_DURATION, value, &use->options->every_ns) &&
                    use->options->every_ns >= 10 * NS_PER_MS;

    free(value);
    return is_valid ||
           diagnose_error(use->list, use->origin,
                          "this must be a time of at least 0.01 seconds, such as 10 or 500ms");
}

static bool read_once(const struct long_use *use, char **path)
{
    if (*path)
        return diagnose_error(use->list, use->origin, "this option may be given only once");
    *path = text_copy(use->value);
    return true;
}

static bool read_baseline(const struct long_use *use)
{
    return read_once(use, &use->options->baseline);
}

static bool read_report(const struct long_use *use)
{
    names_add(&use->options->reported, use->value);
    return true;
}

static bool read_label(const struct long_use *use)
{
    enum { MOST_LABEL_BYTES = 200 };
    char *label = value_trimmed(use->value);
    bool fits = *label && strlen(label) <= MOST_LABEL_BYTES;

    free(label);
    if (!fits)
        return diagnose_error(use->list, use->origin, "a label takes 1 to %d bytes",
                              MOST_LABEL_BYTES);
    if (!read_once(use, &use->options->label))
        return false;
    label = value_trimmed(use->options->label);
    free(use->options->label);
    use->options->label = xml_clean_text(label);
    free(label);
    return true;
}

static bool read_journal(const struct long_use *use)
{
    if (use->option->action == ACTION_CHECK_JOURNAL)
        use->options->action = ACTION_CHECK_JOURNAL;
    if (strcmp(use->value, "-") == 0)
        return diagnose_error(use->list, use->origin, "this needs a file");
    return read_once(use, &use->options->journal);
}

static bool read_power_meter(const struct long_use *use)
{
    if (!use->value[strspn(use->value, " \t")])
        return diagnose_error(use->list, use->origin, "this needs a command that prints watts");
    return read_once(use, &use->options->power_meter);
}

static bool read_disk(const struct long_use *use)
{
    return read_once(use, &use->options->disk);
}

static bool read_save_every(const struct long_use *use)
{
    return value_parse(F_DURATION, use->value, &use->options->save_ns) ||
           diagnose_error(use->list, use->origin,
                          "this must be a time, such as 10 or 5m, or 0 for no saves during a run");
}

static bool read_overwrite(const struct long_use *use)
{
    *ARRAY_APPEND(use->options->overwrite, use->options->overwrite_count) = text_copy(use->value);
    return true;
}

static bool read_names(const struct long_use *use, struct names *names)
{
    char *list = text_copy(use->value);
    bool complete = true;

    for (char *rest = list; rest && complete;) {
        char *name = value_trimmed(strsep(&rest, ","));

        complete = *name || diagnose_error(use->list, use->origin, "this list has an empty name");
        names_add(names, name);
        free(name);
    }
    free(list);
    return complete;
}

static bool read_variant(const struct long_use *use)
{
    if (strchr(use->value, ','))
        return diagnose_error(use->list, use->origin,
                              "this takes one name; repeat it to apply several in turn, or compare "
                              "them with --vary Variant=%s",
                              use->value);
    return read_names(use, &use->options->request.variants);
}

static bool read_only(const struct long_use *use)
{
    return read_names(use, &use->options->request.only);
}

static bool read_skip(const struct long_use *use)
{
    return read_names(use, &use->options->request.skip);
}

const struct long_option long_options[] = {
    { "--set", "KEY=VALUE", read_set, .with_diff = true },
    { "--variant", "the name of a variant", read_variant, .with_diff = true },
    { "--only", "names of time spans or targets", read_only, .with_diff = true },
    { "--skip", "names of time spans or targets", read_skip, .with_diff = true },
    { "--check", .action = ACTION_CHECK },
    { "--diff", .with_diff = true, .action = ACTION_DIFF },
    { "--brief", .turns_on = offsetof(struct options, brief) },
    { "--vary", "KEY=1,2,4 or KEY=100..9000", .read = read_vary },
    { "--repeat", "the number of rounds", .read = read_repeat },
    { "--precision", "a percentage, such as 2%", .read = read_precision },
    { "--require", "a limit, such as 'p99<2ms'", read_require, .with_report = true },
    { "--baseline", "a result file", read_baseline, .with_report = true },
    { "--out", "[FORMAT:]FILE", read_out, .with_report = true },
    { "--label", "a name for the result", .read = read_label },
    { "--live", "FORMAT:FILE", .read = read_live },
    { "--every", "the seconds between live rows", .read = read_every },
    { "--save-every", "a number of seconds", .read = read_save_every },
    { "--resume", .turns_on = offsetof(struct options, resume) },
    { "--report", "a result file", read_report, .with_report = true },
    { "--journal", "a file on other storage than the target", .read = read_journal },
    { "--check-journal", "the journal's file", read_journal, .action = ACTION_CHECK_JOURNAL },
    { "--fit", .action = ACTION_FIT },
    { "--disk", "the name of a disk in the trace", .read = read_disk },
    { "--power-meter", "a command that prints watts", .read = read_power_meter },
    { "--drop-caches", .turns_on = offsetof(struct options, drop_caches) },
    { "--dry-run", .turns_on = offsetof(struct options, dry_run) },
    { "--overwrite", "the path of a target", .read = read_overwrite },
    { "--quiet", .with_report = true, .turns_on = offsetof(struct options, quiet) },
    { "--list-profiles", .with_report = true, .action = ACTION_LIST_PROFILES },
    { "--help", .with_report = true, .action = ACTION_HELP },
    { "--version", .with_report = true, .action = ACTION_VERSION },
    { "--licences", .with_report = true, .action = ACTION_LICENCES },
    { 0 },
};

static void read_long(const struct long_use *use)
{
    if (use->option->read)
        use->option->read(use);
    else if (use->option->turns_on)
        *(bool *)((char *)use->options + use->option->turns_on) = true;
    else
        use->options->action = use->option->action;
}

/* Sorting the arguments into flags, long options and targets, as people type and paste them. */

struct scanner {
    char *const *next; /* the argument after the one in hand */
    char *const *end;
    struct options *options;
    struct diagnostics *list;
    struct flag_use *uses;
    size_t use_count;
    struct long_use *pending; /* read after the flags, so that --set wins wherever it stands */
    size_t pending_count;
    bool wants_help;
};

/* Moves past a hyphen, or past what a word processor or a web page has made of one. */
static bool skip_dash(const char **text, bool *pasted)
{
    static const char *const dashes[] = { "-",      "\u2010", "\u2011", "\u2012", "\u2013",
                                          "\u2014", "\u2212", "\x96",   "\x97" };

    for (size_t i = 0; i < COUNT_OF(dashes); i++) {
        if (strncmp(*text, dashes[i], strlen(dashes[i])) == 0) {
            *text += strlen(dashes[i]);
            *pasted = *pasted || i > 0;
            return true;
        }
    }
    return false;
}

/* The next argument, unless it is a flag. A lone "-" is standard input. */
static const char *peek_value(const struct scanner *scanner)
{
    const char *text = scanner->next < scanner->end ? *scanner->next : NULL;
    const char *rest = text;
    bool pasted = false;

    return text && skip_dash(&rest, &pasted) && *rest ? NULL : text;
}

/* Also what is only meant as one, such as 1h30m, which must not leave its flag bare and become a
 * target. -D often stands alone before a target, so it takes less. */
static bool looks_like_time(const struct flag *flag, const char *text)
{
    const char *rest = text + strspn(text, DIGITS ".");
    struct stat status;
    uint64_t unused;

    if (!strchr("dWCD", flag->name[0]) || rest == text || lstat(text, &status) == 0)
        return false;
    if (flag->name[0] == 'D')
        return value_parse(F_DURATION, text, &unused);
    return rest[-1] != '.' && !strpbrk(rest, "./");
}

/* Where a value is optional, the next argument is more likely a target. */
static bool looks_like_value(const struct flag *flag, const char *text)
{
    char *head = text_format("%.*s", (int)strcspn(text, flag->name[0] == 'Z' ? "," : ""), text);
    size_t length = strspn(head, flag->name[0] == 'a' ? DIGITS ",-g" : DIGITS ".");
    uint64_t bytes;
    bool looks =
        length > 0 && strpbrk(head, DIGITS) &&
        (!head[length] || strcmp(head + length, "s") == 0 || value_parse_size(head, 1, &bytes));

    free(head);
    return looks || looks_like_time(flag, text);
}

static void free_use(struct flag_use *use)
{
    free(use->value);
    free(use->text);
}

/* Leaves the flag NULL if there is none of that name. `typed` is the argument, and `body` its part
 * after the dash. */
static struct flag_use scan_flag(struct scanner *scanner, const char *typed, const char *body)
{
    const char *next = peek_value(scanner);
    char *word = value_trimmed(body);
    bool needs_word = strcmp(word, "e") == 0 || strcmp(word, "N") == 0 || strcmp(word, "rd") == 0;
    struct flag_use use = { .flag = flag_find(word), .text = value_trimmed(typed) };
    bool is_bare = use.flag && strcmp(word, use.flag->name) == 0;

    if (next &&
        (needs_word || (is_bare && use.flag->takes == VALUE_REQUIRED) ||
         (is_bare && use.flag->takes == VALUE_OPTIONAL && looks_like_value(use.flag, next)))) {
        text_append(&word, needs_word ? "%s" : " %s", next);
        text_append(&use.text, " %s", next);
        use.flag = flag_find(word);
        scanner->next++;
    }
    use.value = value_trimmed(use.flag ? word + strlen(use.flag->name) : "");
    free(word);
    return use;
}

static const struct long_option *find_long(const char *name, size_t length)
{
    for (const struct long_option *option = long_options; option->name; option++)
        if (strlen(option->name + 2) == length && strncmp(option->name + 2, name, length) == 0)
            return option;
    return NULL;
}

static void refuse_flag(struct scanner *scanner, const struct flag_use *use, char letter)
{
    char *similar = NULL;

    for (const struct flag *flag = flags; flag->name; flag++)
        if (flag->name[0] == letter)
            text_append(&similar, " -%s", flag->name);
    diagnose_error(scanner->list, (struct origin){ .source = use->text }, "unknown flag; %s%s",
                   similar ? "those with that letter are" : "diskspd --help lists them",
                   similar ? similar : "");
    free(similar);
}

static void take_flag(struct scanner *scanner, const char *typed, const char *body)
{
    struct flag_use use = scan_flag(scanner, typed, body);

    if (use.flag) {
        *ARRAY_APPEND(scanner->uses, scanner->use_count) = use;
        return;
    }
    if (strcmp(body, "?") == 0)
        scanner->wants_help = true;
    else
        refuse_flag(scanner, &use, *body);
    free_use(&use);
}

/* The option that a word after its dashes may have been meant for, or NULL. */
static const char *nearest_long(const char *body)
{
    char *name = text_format("--%.*s", (int)strcspn(body, "="), body);
    struct suggestion nearest = { .typed = name };

    for (const struct long_option *option = long_options; option->name; option++)
        suggestion_offer(&nearest, option->name);
    if (strcmp(name, "--profile") == 0)
        nearest.best = "-X";
    free(name);
    return nearest.best;
}

static void refuse_long(struct scanner *scanner, const char *typed, const char *body)
{
    const struct suggestion nearest = { .best = nearest_long(body) };

    diagnose_error(scanner->list, (struct origin){ .source = typed }, "unknown option%s",
                   nearest.best ? suggestion_text(&nearest).text : "; diskspd --help lists them");
}

/* As -hlep and -verison, which start with a flag that takes no value. */
static bool is_mistyped_long(const char *body)
{
    const struct flag *flag = flag_find(body);

    return flag && flag->takes == VALUE_NONE && strlen(body) >= 4 &&
           isalpha((unsigned char)body[strlen(flag->name)]) && nearest_long(body);
}

static void take_long(struct scanner *scanner, const char *typed, const char *body)
{
    size_t length = strcspn(body, "= \r");
    const struct long_option *option = find_long(body, length);
    const char *value = body[length] && body[length] != '\r' ? body + length + 1 : NULL;
    struct origin origin = { .source = typed };

    if (option && option->argument && !value && (value = peek_value(scanner)))
        scanner->next++;
    if (!option)
        refuse_long(scanner, typed, body);
    else if (option->argument && (!value || !*value))
        diagnose_error(scanner->list, origin, "this option needs %s", option->argument);
    else if (!option->argument && value)
        diagnose_error(scanner->list, origin, "this option takes no value");
    else
        *ARRAY_APPEND(scanner->pending, scanner->pending_count) = (struct long_use){
            option,
            value,
            { .source = text_format("%s%s%s", option->name, value ? " " : "", value ? value : "") },
            scanner->options,
            scanner->list
        };
}

/* On Linux a leading slash mostly starts a path, so it marks a flag only if nothing else fits. */
static bool is_slash_flag(const struct scanner *scanner, const char *typed)
{
    struct stat status;

    if (*typed != '/' || scanner->options->request.target_count || strchr(typed + 1, '/') ||
        lstat(typed, &status) == 0)
        return false;
    if (strcmp(typed, "/?") == 0)
        return true;

    struct scanner trial = *scanner;
    struct options options = { 0 };
    struct diagnostics list = { 0 };
    struct flag_use use = scan_flag(&trial, typed, typed + 1);
    bool well_formed = use.flag && flags_read(&use, 1, &options, &list) && list.count == 0;

    free_use(&use);
    diagnostics_free(&list);
    options_free(&options);
    return well_formed;
}

static void take_target(struct scanner *scanner, const char *typed)
{
    struct profile_request *request = &scanner->options->request;

    *ARRAY_APPEND(request->targets, request->target_count) = text_copy(typed);
}

/* After --check, --diff, --fit or --report, a lone "-" is standard input. */
static bool takes_files(const struct scanner *scanner)
{
    for (size_t i = 0; i < scanner->pending_count; i++)
        if (scanner->pending[i].option->action == ACTION_CHECK ||
            scanner->pending[i].option->action == ACTION_DIFF ||
            scanner->pending[i].option->action == ACTION_FIT ||
            scanner->pending[i].option->read == read_report)
            return true;
    return false;
}

static void take_argument(struct scanner *scanner, const char *typed)
{
    const char *body = typed;
    bool pasted = false;

    if ((strcmp(typed, "-") == 0 && takes_files(scanner)) || !skip_dash(&body, &pasted)) {
        if (is_slash_flag(scanner, typed))
            take_flag(scanner, typed, typed + 1);
        else
            take_target(scanner, typed);
        return;
    }

    /* Word processors join two hyphens into one dash. */
    if (skip_dash(&body, &pasted) || (pasted && find_long(body, strcspn(body, "= "))))
        take_long(scanner, typed, body);
    else if (find_long(body, strcspn(body, "=")) || is_mistyped_long(body))
        refuse_long(scanner, typed, body);
    else
        take_flag(scanner, typed, body);
    if (pasted)
        diagnose_warning(scanner->list, (struct origin){ 0 },
                         "a typographic dash before a flag was read as a hyphen (-)");
}

static void scan(struct scanner *scanner)
{
    while (scanner->next < scanner->end && strcmp(*scanner->next, "--") != 0)
        take_argument(scanner, *scanner->next++);
    for (char *const *dashes = scanner->next; scanner->next < scanner->end; scanner->next++)
        if (scanner->next != dashes)
            take_target(scanner, *scanner->next);
}

static bool edits_path(const struct profile_request *request)
{
    for (size_t i = 0; i < request->edit_count; i++) {
        const char *path = strstr(request->edits[i].key, "Path");

        if (path && (path == request->edits[i].key || !isalpha((unsigned char)path[-1])))
            return true;
    }
    return false;
}

static void settle_report(struct scanner *scanner)
{
    static const char refusal[] = "this cannot accompany --report, which runs nothing";
    struct options *options = scanner->options;

    for (size_t i = 0; i < scanner->use_count; i++)
        if (scanner->uses[i].flag->name[0] != 'R' || options->action != ACTION_RUN)
            diagnose_error(scanner->list, (struct origin){ .source = scanner->uses[i].text },
                           refusal);
    for (size_t i = 0; i < scanner->pending_count; i++)
        if (!scanner->pending[i].option->with_report)
            diagnose_error(scanner->list, scanner->pending[i].origin, refusal);
    for (size_t i = 0; i < options->request.target_count; i++) {
        names_add(&options->reported, options->request.targets[i]);
        free(options->request.targets[i]);
    }
    options->request.target_count = 0;
    options->action = ACTION_REPORT;
    options->request.purpose = PURPOSE_STORED;
    free(options->request.path);
    options->request.path = text_copy(options->reported.items[0]);
}

/* For --check, --diff, --fit and --check-journal, whose files are where a run has its targets. */
static void settle_review(struct scanner *scanner)
{
    struct options *options = scanner->options;
    bool diffs = options->action == ACTION_DIFF;
    bool of_journal = options->action == ACTION_CHECK_JOURNAL;
    bool fits = options->action == ACTION_FIT;
    const char *name = diffs        ? "--diff"
                       : fits       ? "--fit"
                       : of_journal ? "--check-journal"
                                    : "--check";
    size_t count = options->request.target_count;

    for (size_t i = 0; i < scanner->use_count; i++)
        diagnose_error(scanner->list, (struct origin){ .source = scanner->uses[i].text },
                       "this cannot accompany %s, which takes only the names of files", name);
    for (size_t i = 0; i < scanner->pending_count; i++) {
        const struct long_option *option = scanner->pending[i].option;

        if (option->action != options->action && !(diffs && option->with_diff) &&
            !(fits && option->read == read_disk) &&
            !((of_journal || fits) && option->turns_on == offsetof(struct options, quiet)))
            diagnose_error(scanner->list, scanner->pending[i].origin, "this cannot accompany %s",
                           name);
    }
    if (diffs ? count != 2 : fits ? count != 1 : count == 0)
        diagnose_error(scanner->list, (struct origin){ .source = name }, "this needs %s",
                       diffs        ? "two profiles or results, the earlier first"
                       : fits       ? "one trace, and prints the profile to standard output"
                       : of_journal ? "the journal, and then each file or device that was written"
                                    : "one or more profiles");
}

/* The first, or NULL. */
static const char *xml_output(const struct options *options)
{
    for (size_t i = 0; i < options->output_count; i++)
        if (options->outputs[i].format == REPORT_XML)
            return options->outputs[i].path;
    return NULL;
}

/* Decides what is to be done, and whether the options suffice for it. */
static void settle(struct scanner *scanner)
{
    struct options *options = scanner->options;
    struct profile_request *request = &options->request;
    const char *resumed = options->resume ? xml_output(options) : NULL;
    struct origin nowhere = { 0 };
    struct stat status;

    if (scanner->wants_help)
        options->action = ACTION_HELP;
    if (options->action == ACTION_HELP || options->action == ACTION_VERSION ||
        options->action == ACTION_LICENCES || options->action == ACTION_LIST_PROFILES)
        return;
    if (options->action == ACTION_CHECK || options->action == ACTION_DIFF ||
        options->action == ACTION_CHECK_JOURNAL || options->action == ACTION_FIT) {
        settle_review(scanner);
        return;
    }
    if (options->disk)
        diagnose_error(scanner->list, nowhere,
                       "--disk goes with --fit; a replay takes --set ReplayDisk=NAME");
    if (options->stylesheet && options->action != ACTION_RUN)
        diagnose_error(scanner->list, nowhere, "-Rp and -Rs take text or xml, not a stylesheet");
    if (options->reported.count > 0) {
        settle_report(scanner);
        return;
    }
    if (options->brief && (options->action != ACTION_PRINT_PROFILE || !options->format ||
                           strcmp(options->format, "xml") != 0))
        diagnose_error(scanner->list, nowhere,
                       "--brief shortens the profile that -Rpxml prints; -Rsummary is the short "
                       "report");
    if (options->every_ns && !options->live_count && !scanner->list->error_count)
        diagnose_error(scanner->list, nowhere,
                       "--every sets the interval of --live; add --live text:-");
    if (options->live_count && !options->every_ns)
        options->every_ns = NS_PER_S;
    if (options->events.set)
        options->action = ACTION_SET_EVENT;
    if (options->action != ACTION_RUN)
        request->purpose = PURPOSE_PRINT;
    if (options->action != ACTION_RUN && options->label)
        diagnose_warning(scanner->list, nowhere, "--label has no effect, since nothing is run");
    if (options->action != ACTION_RUN && options->power_meter)
        diagnose_warning(scanner->list, nowhere,
                         "--power-meter has no effect, since nothing is run");
    if ((options->action == ACTION_RUN || options->action == ACTION_PRINT_PROFILE) &&
        !request->path && !request->target_count && !edits_path(request) &&
        !scanner->list->error_count)
        diagnose_error(
            scanner->list, nowhere, "no target: %s",
            options->overwrite_count
                ? "the path after --overwrite only gives consent; name it again as the target"
                : "name a directory, a file or a device (see diskspd --help)");
    request->under_way = resumed && stat(resumed, &status) == 0 && status.st_size > 0;
    for (size_t i = 0; i < scanner->pending_count && !xml_output(options); i++)
        if (scanner->pending[i].option->read == read_save_every)
            diagnose_warning(scanner->list, scanner->pending[i].origin,
                             "this has no effect without --out FILE.xml");
    if (options->resume && options->journal)
        diagnose_error(scanner->list, nowhere,
                       "--journal cannot accompany --resume, which would write over what the cut "
                       "left. Run --check-journal, and then start a new batch");
    else if (options->resume && !resumed)
        diagnose_error(scanner->list, nowhere,
                       "--resume needs the batch's result as --out FILE.xml");
}

/* What the ways of other programs ask for, or ACTION_RUN. None of these lines could be a run: -h is
 * a flag only beside a target, and a file named help stays a target. */
static enum action asked_informally(int argc, char *const argv[])
{
    static const struct {
        const char *word;
        enum action action;
    } words[] = {
        { "-h", ACTION_HELP },          { "-H", ACTION_HELP },         { "--h", ACTION_HELP },
        { "-help", ACTION_HELP },       { "/h", ACTION_HELP },         { "/help", ACTION_HELP },
        { "help", ACTION_HELP },        { "?", ACTION_HELP },          { "-V", ACTION_VERSION },
        { "-version", ACTION_VERSION }, { "version", ACTION_VERSION },
    };
    struct stat status;

    if (argc <= 1)
        return ACTION_USAGE;
    /* `help profiles` asks for help too, but `help -c1G` creates a file. */
    for (int i = 2; i < argc; i++)
        if (strcmp(argv[1], "help") != 0 || !isalpha((unsigned char)*argv[i]))
            return ACTION_RUN;
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strcmp(argv[1], words[i].word) == 0 &&
            (*argv[1] == '-' || lstat(argv[1], &status) != 0))
            return words[i].action;
    return ACTION_RUN;
}

bool options_parse(int argc, char *const argv[], struct options *options, struct diagnostics *list)
{
    size_t errors_before = list->error_count;

    *options = (struct options){ .action = asked_informally(argc, argv),
                                 .command_line = quote_command(argc, argv),
                                 .save_ns = SAVE_NS };
    if (options->action != ACTION_RUN)
        return true;

    struct scanner scanner = { argv + 1, argv + argc, options, list, .wants_help = false };
    scan(&scanner);
    flags_read(scanner.uses, scanner.use_count, options, list);
    for (size_t i = 0; i < scanner.pending_count; i++)
        read_long(&scanner.pending[i]);
    settle(&scanner);

    for (size_t i = 0; i < scanner.use_count; i++)
        free_use(&scanner.uses[i]);
    for (size_t i = 0; i < scanner.pending_count; i++)
        free((char *)scanner.pending[i].origin.source);
    free(scanner.uses);
    free(scanner.pending);
    return list->error_count == errors_before;
}

static void free_texts(char **texts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        free(texts[i]);
}

void options_free(struct options *options)
{
    struct profile_request *request = &options->request;
    struct event_options *events = &options->events;
    char *texts[] = { options->command_line, options->baseline, request->path,    events->started,
                      events->finished,      events->wait_for,  events->stop,     events->set,
                      options->stylesheet,   options->label,    options->journal, options->disk,
                      options->power_meter };

    free_texts(texts, COUNT_OF(texts));
    for (size_t i = 0; i < request->edit_count; i++) {
        struct profile_edit *edit = &request->edits[i];
        char *parts[] = { edit->key, edit->value, edit->origin, edit->attributes[0].value,
                          edit->attributes[1].value };

        free_texts(parts, COUNT_OF(parts));
    }
    for (size_t i = 0; i < options->output_count; i++) {
        free(options->outputs[i].path);
        free(options->outputs[i].stylesheet);
    }
    free_texts(request->targets, request->target_count);
    free_texts(options->overwrite, options->overwrite_count);
    names_free(&request->variants);
    names_free(&request->only);
    names_free(&request->skip);
    names_free(&options->reported);
    free(request->edits);
    free(request->targets);
    free(options->overwrite);
    free(options->outputs);
    for (size_t i = 0; i < options->live_count; i++)
        free(options->live[i].path);
    free(options->live);
    *options = (struct options){ 0 };
}
