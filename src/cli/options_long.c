#include "cli/options_long.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/report_format.h"
#include "cli/flags.h"
#include "profile/value.h"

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

static bool read_repeat(const struct long_use *use)
{
    char *count = value_trimmed(use->value);

    flags_add_edit(use->options, EDIT_SET, "Experiment.Repeat", count, use->origin.source);
    free(count);
    return true;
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

static bool read_out(const struct long_use *use)
{
    struct options *options = use->options;
    size_t length = strcspn(use->value, ":");
    char *prefix = text_format("%.*s", (int)length, use->value);
    enum report_format format;
    bool named = use->value[length] && report_format_by_name(prefix, &format);
    const char *path = named ? use->value + length + 1 : use->value;

    free(prefix);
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
    *ARRAY_APPEND(options->outputs, options->output_count) =
        (struct output_option){ report_formats[format].name, text_copy(path) };
    return true;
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
    return read_once(use, &use->options->report);
}

static bool read_overwrite(const struct long_use *use)
{
    *ARRAY_APPEND(use->options->overwrite, use->options->overwrite_count) = text_copy(use->value);
    return true;
}

static bool read_resume(const struct long_use *use)
{
    return use->options->resume = true;
}

static bool read_dry_run(const struct long_use *use)
{
    return use->options->dry_run = true;
}

static bool read_quiet(const struct long_use *use)
{
    return use->options->quiet = true;
}

static bool choose(const struct long_use *use, enum action action)
{
    use->options->action = action;
    return true;
}

static bool read_help(const struct long_use *use)
{
    return choose(use, ACTION_HELP);
}

static bool read_version(const struct long_use *use)
{
    return choose(use, ACTION_VERSION);
}

static bool read_list_profiles(const struct long_use *use)
{
    return choose(use, ACTION_LIST_PROFILES);
}

const struct long_option long_options[] = {
    { "--set", "KEY=VALUE", read_set, false },
    { "--vary", "KEY=1,2,4 or KEY=100..9000", read_vary, false },
    { "--repeat", "the number of rounds", read_repeat, false },
    { "--require", "a limit, such as 'p99<2ms'", read_require, true },
    { "--baseline", "a result file", read_baseline, true },
    { "--out", "[FORMAT:]FILE", read_out, true },
    { "--resume", NULL, read_resume, false },
    { "--report", "a result file", read_report, true },
    { "--dry-run", NULL, read_dry_run, false },
    { "--overwrite", "the path of a target", read_overwrite, false },
    { "--quiet", NULL, read_quiet, true },
    { "--list-profiles", NULL, read_list_profiles, true },
    { "--help", NULL, read_help, true },
    { "--version", NULL, read_version, true },
    { 0 },
};
