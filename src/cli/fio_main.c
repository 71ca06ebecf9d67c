#include "cli/fio_main.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/names.h"
#include "base/notice.h"
#include "base/quote.h"
#include "base/version.h"
#include "cli/options.h"
#include "fio/translate.h"

bool fio_main_is_called(const char *program)
{
    size_t length = program ? strlen(program) : 0;

    return length >= 3 && strcmp(program + length - 3, "fio") == 0;
}

/* The options of --diskspd-OPTION are read as diskspd itself reads them, beside a profile. */
static bool parse_passed(const struct fio_command *command, struct options *options,
                         struct diagnostics *list)
{
    struct names words = { 0 };

    names_add(&words, "diskspd");
    names_add(&words, "-Xjobs");
    if (command->converts)
        names_add(&words, "-Rpxml");
    for (size_t i = 0; i < command->passed.count; i++)
        names_add(&words, command->passed.items[i]);

    bool parsed = options_parse((int)words.count, words.items, options, list);

    names_free(&words);
    free(options->request.path);
    options->request.path = NULL;
    return parsed && (options->action == ACTION_RUN ||
                      (command->converts && options->action == ACTION_PRINT_PROFILE) ||
                      diagnose_error(list, (struct origin){ 0 },
                                     "--diskspd-OPTION passes only options of a run; call diskspd "
                                     "itself for the others"));
}

/* The option of a run that the text starts with, or NULL. One with "=" is fio's: --overwrite=1. */
static const struct long_option *option_at(const char *text)
{
    size_t length = strspn(text, "=-abcdefghijklmnopqrstuvwxyz");

    for (const struct long_option *option = long_options; option->name; option++)
        if (option->action == ACTION_RUN && strlen(option->name) == length &&
            text_starts_with(text, option->name))
            return option;
    return NULL;
}

/* Whether a value follows the option's name, and not just the next word of the sentence. */
static bool has_value(const struct long_option *option, const char *rest)
{
    if (!option->argument || rest[0] != ' ' || rest[1] == '(')
        return false;

    const char *after = rest + 1 + strspn(rest + 1, "abcdefghijklmnopqrstuvwxyz");

    after += strspn(after, ",.;:)");
    /* A path may look like any word. */
    return (*after && *after != ' ') || strcmp(option->name, "--overwrite") == 0;
}

/* Advice must work as it is typed: "add --overwrite f" becomes "add --diskspd-overwrite=f". */
static char *respell_options(const char *text)
{
    static const char size_advice[] = "-c1G, or FileSize in a profile";
    struct strbuf spelt;

    strbuf_open(&spelt);
    for (const char *at = text; *at;) {
        if (text_starts_with(at, size_advice)) {
            fputs("size=1g", spelt.stream);
            at += strlen(size_advice);
            continue;
        }

        const struct long_option *option =
            at > text && !strchr(" (", at[-1]) ? NULL : option_at(at);

        if (!option) {
            fputc(*at++, spelt.stream);
            continue;
        }
        fprintf(spelt.stream, "--diskspd-%s", option->name + strlen("--"));
        at += strlen(option->name);
        if (has_value(option, at)) {
            fputc('=', spelt.stream);
            at++;
        }
    }
    strbuf_close(&spelt);
    return spelt.text;
}

static void choose_reports(const struct fio_command *command, struct options *options)
{
    struct report_list *list = &options->reports;

    if (command->formats & FIO_TERSE)
        list->formats[list->count++] = REPORT_FIO_TERSE;
    if (command->formats & FIO_JSON)
        list->formats[list->count++] = REPORT_FIO_JSON;
    if (command->formats & FIO_NORMAL)
        list->formats[list->count++] = REPORT_FIO_TEXT;
    if (command->output_path && strcmp(command->output_path, "-") != 0)
        *ARRAY_APPEND(options->outputs, options->output_count) = (struct output_option){
            .format = list->formats[0], .path = text_copy(command->output_path), .takes_list = true
        };
}

bool fio_main_parse(int argc, char *const argv[], struct fio_command *command,
                    struct options *options, struct diagnostics *list)
{
    *options = (struct options){ 0 };

    /* Scripts take anything on standard error for a failure. The reports hold the warnings. */
    notice_hold(!isatty(STDERR_FILENO));
    if (!fio_arguments_read(argc, argv, command, list) || !parse_passed(command, options, list))
        return false;
    notice_respell(respell_options);
    free(options->command_line);
    options->command_line = quote_command(argc, argv);
    options->fio = command;
    choose_reports(command, options);
    options->status_ns = command->status_ns;
    options->request.translator = fio_command_translator(command);
    options->quiet = options->quiet || command->hides_progress;
    if (command->action == FIO_PARSE_ONLY) {
        options->action = ACTION_READ_PROFILE;
        options->request.purpose = PURPOSE_CHECK;
    } else if (command->action != FIO_RUN) {
        options->action = command->action == FIO_HELP ? ACTION_HELP : ACTION_VERSION;
    }
    return true;
}

void fio_main_print_version(FILE *out)
{
    fputs(REPORT_FIO_VERSION DISKSPD_VERSION "\n", out);
}

void fio_main_print_help(FILE *out)
{
    fio_main_print_version(out);
    fputs("Usage: diskspd-fio [OPTIONS] JOB-FILE...\n"
          "       diskspd-fio [OPTIONS] --name=NAME [JOB OPTIONS]...\n"
          "\n"
          "Runs fio's jobs with diskspd, and prints fio's reports.\n"
          "\n"
          "  --output=FILE           Write the report there, not to standard output\n"
          "  --output-format=LIST    Any of normal, terse, json and json+\n"
          "  --minimal               The terse report alone\n"
          "  --append-terse          The terse report too\n"
          "  --status-interval=TIME  Also write the report so far, this often\n"
          "  --section=NAME          Run only this job of the files; may be repeated\n"
          "  --readonly              Refuse any job that would change a file\n"
          "  --parse-only            Check the jobs, and run nothing\n"
          "  --eta=never             Show no progress line on a terminal\n"
          "  --diskspd-brief         Print the jobs as a profile, and run nothing\n"
          "  --diskspd-OPTION=VALUE  One of the long options of diskspd --help, such as\n"
          "                          --diskspd-dry-run, --diskspd-out=r.html or\n"
          "                          --diskspd-overwrite=/dev/sdb\n"
          "  --terse-version=3       The only version of the terse report that is written\n"
          "  --help, --version       Print this text, or the version\n"
          "  --eta-newline, --eta-interval, --max-jobs, --alloc-size\n"
          "                          Accepted for fio's scripts, with no effect here\n"
          "\n"
          "from-fio.md in the manual lists the options of jobs, and what differs from fio.\n",
          out);
}
