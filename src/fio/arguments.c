#include "fio/arguments.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/names.h"
#include "fio/job_file.h"
#include "fio/values.h"

#define OWN_PREFIX "diskspd-"

struct scanner {
    struct fio_command *command;
    struct diagnostics *list;
    struct names words; /* the arguments, cleaned */
    size_t next;
    struct names files, sections;

    /* Of the option at hand. */
    const char *value;
    struct origin origin;
};

static bool take_output(struct scanner *scanner)
{
    scanner->command->output_path = job_list_keep(&scanner->command->jobs, scanner->value);
    return true;
}

static bool take_formats(struct scanner *scanner)
{
    static const struct {
        const char *name;
        unsigned bits;
    } formats[] = { { "normal", FIO_NORMAL },
                    { "terse", FIO_TERSE },
                    { "minimal", FIO_TERSE },
                    { "json", FIO_JSON },
                    { "json+", FIO_JSON | FIO_JSON_BINS } };
    char *copy = text_copy(scanner->value);
    unsigned bits = FIO_NORMAL;

    scanner->command->formats = 0;
    for (char *rest = copy; rest && bits; scanner->command->formats |= bits) {
        const char *name = strsep(&rest, ",");

        bits = 0;
        for (size_t i = 0; i < COUNT_OF(formats); i++)
            bits |= strcmp(name, formats[i].name) == 0 ? formats[i].bits : 0;
    }
    free(copy);
    return bits != 0;
}

static bool take_minimal(struct scanner *scanner)
{
    scanner->command->formats = FIO_TERSE;
    return true;
}

static bool take_append_terse(struct scanner *scanner)
{
    scanner->command->formats |= FIO_TERSE;
    return true;
}

static bool take_terse_version(struct scanner *scanner)
{
    return strcmp(scanner->value, "3") == 0;
}

static bool take_section(struct scanner *scanner)
{
    names_add(&scanner->sections, scanner->value);
    return true;
}

static bool take_read_only(struct scanner *scanner)
{
    return (scanner->command->read_only = true);
}

static bool take_eta(struct scanner *scanner)
{
    scanner->command->hides_progress = strcmp(scanner->value, "never") == 0;
    return scanner->command->hides_progress || strcmp(scanner->value, "always") == 0 ||
           strcmp(scanner->value, "auto") == 0;
}

/* These shape a progress line that is not printed. */
static bool take_eta_time(struct scanner *scanner)
{
    uint64_t ns;

    return fio_parse_time(scanner->value, NS_PER_S, &ns);
}

static bool take_status_interval(struct scanner *scanner)
{
    return fio_parse_time(scanner->value, NS_PER_S, &scanner->command->status_ns) &&
           scanner->command->status_ns >= NS_PER_MS;
}

/* These size fio's own tables, and limit nothing even there. */
static bool take_table_size(struct scanner *scanner)
{
    uint64_t size;

    return fio_parse_size(scanner->value, 1024, &size);
}

/* The options of the program, as against those of a job. One with neither `take` nor an action is
 * refused. */
static const struct program_option {
    const char *name;
    const char *takes; /* for messages; NULL if it takes no value */
    bool (*take)(struct scanner *scanner);
    enum fio_action action;
    char letter;
} program_options[] = {
    { "output", "a path", take_output, .letter = 'o' },
    { "output-format", "a list of normal, terse, json and json+", .take = take_formats },
    { "minimal", NULL, take_minimal, .letter = 'm' },
    { "append-terse", NULL, .take = take_append_terse },
    { "terse-version", "3, the only version that diskspd writes", .take = take_terse_version },
    { "section", "the name of a job", .take = take_section },
    { "readonly", NULL, take_read_only, .letter = 'r' },
    { "eta", "always, never or auto", .take = take_eta },
    { "eta-newline", "a time", .take = take_eta_time },
    { "eta-interval", "a time", .take = take_eta_time },
    { "max-jobs", "a count", .take = take_table_size },
    { "alloc-size", "a count", .take = take_table_size },
    { "parse-only", .action = FIO_PARSE_ONLY },
    { "help", .action = FIO_HELP, .letter = 'h' },
    { "version", .action = FIO_VERSION, .letter = 'v' },
    { "status-interval", "a time of 1ms or more", .take = take_status_interval },
    { .name = "aux-path" },
    { .name = "bandwidth-log" },
    { .name = "client" },
    { .name = "cmdhelp" },
    { .name = "cpuclock-test" },
    { .name = "crctest" },
    { .name = "daemonize" },
    { .name = "debug" },
    { .name = "enghelp" },
    { .name = "idle-prof" },
    { .name = "inflate-log" },
    { .name = "merge-blktrace-only" },
    { .name = "remote-config" },
    { .name = "server" },
    { .name = "showcmd" },
    { .name = "trigger" },
    { .name = "trigger-file" },
    { .name = "trigger-remote" },
    { .name = "trigger-timeout" },
    { .name = "warnings-fatal" },
};

/* Both kinds of option in one numbering: those of jobs come first. */
enum { ANY_OPTION_COUNT = JOB_OPTION_COUNT + COUNT_OF(program_options) };

static bool fits(size_t option, const char *typed, bool whole)
{
    const struct program_option *program =
        option < JOB_OPTION_COUNT ? NULL : &program_options[option - JOB_OPTION_COUNT];
    const char *names[] = { program ? program->name : job_options[option].name,
                            program ? NULL : job_options[option].alias };

    for (size_t i = 0; i < COUNT_OF(names) && names[i]; i++)
        if (whole ? strcmp(names[i], typed) == 0 : text_starts_with(names[i], typed))
            return true;
    return program && typed[0] == program->letter && !typed[1];
}

/* The option of that name, or the only one that starts so. ANY_OPTION_COUNT after an error. */
static size_t find_option(struct scanner *scanner, const char *typed)
{
    size_t found = ANY_OPTION_COUNT, count = 0;

    for (size_t option = 0; *typed && option < ANY_OPTION_COUNT; option++) {
        if (fits(option, typed, true))
            return option;
        if (fits(option, typed, false)) {
            found = option;
            count++;
        }
    }
    if (count == 0)
        job_refuse_name(typed, scanner->origin, scanner->list);
    else if (count > 1)
        diagnose_error(scanner->list, scanner->origin, "%zu options start with \"%s\"", count,
                       typed);
    return count == 1 ? found : ANY_OPTION_COUNT;
}

static void take_next_word(struct scanner *scanner)
{
    if (scanner->value || scanner->next == scanner->words.count)
        return;
    scanner->value = scanner->words.items[scanner->next++];

    char *both = text_format("%s %s", scanner->origin.source, scanner->value);

    scanner->origin.source = job_list_keep(&scanner->command->jobs, both);
    free(both);
}

static void take_program_option(struct scanner *scanner, const struct program_option *option)
{
    if (option->takes)
        take_next_word(scanner);
    if (!option->take && option->action == FIO_RUN)
        diagnose_error(scanner->list, scanner->origin, "%s is refused: diskspd has nothing like it",
                       option->name);
    else if (!option->takes && scanner->value)
        diagnose_error(scanner->list, scanner->origin, "%s takes no value", option->name);
    else if (!option->take)
        scanner->command->action =
            option->action > scanner->command->action ? option->action : scanner->command->action;
    else if ((option->takes && (!scanner->value || !*scanner->value)) || !option->take(scanner))
        diagnose_error(scanner->list, scanner->origin, "%s takes %s", option->name, option->takes);
}

static void take_job_option(struct scanner *scanner, enum job_option option)
{
    struct job_list *jobs = &scanner->command->jobs;
    enum option_kind kind = job_options[option].kind;

    if (kind != OPTION_FLAG && kind != OPTION_TEXT_OR_BARE)
        take_next_word(scanner);
    if (option == JOB_NAME && scanner->value &&
        (!job_list_begin(jobs, scanner->value, scanner->origin, scanner->list) || !jobs->in_job))
        return;
    job_list_set(jobs, option, scanner->value, scanner->origin, scanner->list);
}

static void take_word(struct scanner *scanner, const char *word)
{
    char *name = text_format("%.*s", (int)strcspn(word, "="), word);

    scanner->value = word[strlen(name)] ? word + strlen(name) + 1 : NULL;
    scanner->origin = (struct origin){ .source = job_list_keep(&scanner->command->jobs, word) };
    fio_plain_dashes(name);

    const char *bare = name + strspn(name, "-");

    if (bare == name || strcmp(word, "-") == 0) {
        names_add(&scanner->files, word);
    } else if (text_starts_with(bare, OWN_PREFIX)) {
        char *own = text_format("--%s%s%s", bare + strlen(OWN_PREFIX), scanner->value ? "=" : "",
                                scanner->value ? scanner->value : "");

        names_add(&scanner->command->passed, own);
        scanner->command->converts |= strcmp(own, "--brief") == 0;
        free(own);
    } else {
        size_t option = find_option(scanner, bare);

        if (option < JOB_OPTION_COUNT)
            take_job_option(scanner, (enum job_option)option);
        else if (option < ANY_OPTION_COUNT)
            take_program_option(scanner, &program_options[option - JOB_OPTION_COUNT]);
    }
    free(name);
}

/* A script from Windows ends its last argument with a carriage return, and a web page may join
 * options with a space that the shell does not split at. */
static void add_words(struct names *words, const char *argument)
{
    for (const char *end; *argument; argument = end) {
        end = strstr(argument + 1, "\u00a0-");
        end = end ? end : strchr(argument, '\0');

        char *part = text_format("%.*s", (int)(end - argument), argument);
        char *word = fio_trimmed(part);

        if (*word)
            names_add(words, word);
        free(part);
        free(word);
    }
}

static void read_files(struct scanner *scanner)
{
    struct job_list *jobs = &scanner->command->jobs;

    for (size_t i = 0; i < scanner->files.count; i++) {
        size_t first = jobs->count;

        job_file_load(jobs, scanner->files.items[i],
                      (struct job_file_rules){ true, &scanner->sections }, scanner->list);
        if (i > 0 && first < jobs->count)
            jobs->jobs[first].starts_file = true;
    }
}

static void check_sections(const struct scanner *scanner)
{
    const struct job_list *jobs = &scanner->command->jobs;
    const struct origin nowhere = { 0 };

    for (size_t i = 0; i < scanner->sections.count; i++) {
        bool found = false;

        for (size_t k = 0; k < jobs->count; k++)
            found = found || strcmp(jobs->jobs[k].section, scanner->sections.items[i]) == 0;
        if (!found)
            diagnose_error(scanner->list, nowhere, "--section: there is no job [%.64s]",
                           scanner->sections.items[i]);
    }
}

bool fio_arguments_read(int argc, char *const argv[], struct fio_command *command,
                        struct diagnostics *list)
{
    struct scanner scanner = { command, list, .next = 0 };
    size_t errors_before = list->error_count;

    *command = (struct fio_command){ .formats = FIO_NORMAL };
    job_list_init(&command->jobs);
    for (int i = 1; i < argc; i++) {
        /* An empty variable after an option is its value, which the next option must not become. */
        if (!*argv[i])
            names_add(&scanner.words, "");
        add_words(&scanner.words, argv[i]);
    }
    for (bool only_files = false; scanner.next < scanner.words.count;) {
        const char *word = scanner.words.items[scanner.next++];

        if (only_files)
            names_add(&scanner.files, word);
        else if (strcmp(word, "--") == 0)
            only_files = true;
        else if (*word)
            take_word(&scanner, word);
    }
    if (command->action <= FIO_PARSE_ONLY && list->error_count == errors_before) {
        read_files(&scanner);
        if (list->error_count == errors_before)
            check_sections(&scanner);
    }
    names_free(&scanner.words);
    names_free(&scanner.files);
    names_free(&scanner.sections);
    return list->error_count == errors_before;
}

void fio_command_free(struct fio_command *command)
{
    job_list_free(&command->jobs);
    names_free(&command->passed);
}
