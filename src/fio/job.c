#include "fio/job.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/names.h"
#include "base/units.h"
#include "fio/values.h"
#include "profile/suggest.h"
#include "profile/value.h"

#define TEXT .kind = OPTION_TEXT
#define TEXT_OR_BARE .kind = OPTION_TEXT_OR_BARE
#define WORDS .kind = OPTION_WORDS
#define FLAG .kind = OPTION_FLAG, .most = 1
#define COUNT(from, to) .kind = OPTION_NUMBER, .least = (from), .most = (to)
#define COUNTS(from, to) .kind = OPTION_NUMBERS, .least = (from), .most = (to)
#define BOOL COUNT(0, 1)
#define SIZE COUNT(0, UINT64_MAX)
#define SIZES COUNTS(0, UINT64_MAX)
#define SIZE_OR_PERCENT .kind = OPTION_SIZE_OR_PERCENT, .most = UINT64_MAX
#define SECONDS .kind = OPTION_TIME, .unit_ns = NS_PER_S
#define MICROSECONDS .kind = OPTION_TIME, .unit_ns = NS_PER_US
#define CHOICE(...) .kind = OPTION_CHOICE, .choices = ((const char *const[]){ __VA_ARGS__, NULL })
#define ALIAS(name) .alias = (name)
#define DEFAULT(text) .fallback = (text)
#define BECOMES(text) .treatment = TREAT_TRANSLATE, .note = (text)
#define NO_EFFECT(text) .treatment = TREAT_NO_EFFECT, .note = (text)
#define REFUSED(text) .treatment = TREAT_REFUSE, .note = (text)
#define UNSUPPORTED .treatment = TREAT_REFUSE
#define OPTION(id, ...) { .name = __VA_ARGS__ },

const struct job_option_desc job_options[JOB_OPTION_COUNT] = {
#include "fio/options.def"
};

enum job_option job_option_find(const char *name)
{
    enum job_option option = 0;

    while (option < JOB_OPTION_COUNT && strcmp(job_options[option].name, name) != 0 &&
           (!job_options[option].alias || strcmp(job_options[option].alias, name) != 0))
        option++;
    return option;
}

bool job_refuse_name(const char *name, struct origin origin, struct diagnostics *list)
{
    struct suggestion nearest = { .typed = name };

    for (enum job_option option = 0; option < JOB_OPTION_COUNT; option++) {
        suggestion_offer(&nearest, job_options[option].name);
        if (job_options[option].alias)
            suggestion_offer(&nearest, job_options[option].alias);
    }
    return diagnose_error(list, origin, "unknown option \"%.64s\"%s", name,
                          suggestion_text(&nearest).text);
}

static bool parse_number(const struct job_setting *setting, const char *text, uint64_t *number)
{
    const struct job_option_desc *desc = &job_options[setting->option];

    return fio_parse_size(text, setting->kb_base, number) && *number >= desc->least &&
           *number <= desc->most;
}

static bool parse_directions(struct job_setting *setting)
{
    char *copy = text_copy(setting->text), *rest = copy;
    const char *part = "";
    bool parsed = true;

    for (enum job_direction each = 0; each < JOB_DIRECTIONS && parsed; each++) {
        part = rest ? strsep(&rest, ",") : part;
        parsed = !*part || parse_number(setting, part, &setting->numbers[each]);
    }
    parsed = parsed && !rest;
    free(copy);
    return parsed;
}

static bool parse_size_or_percent(struct job_setting *setting)
{
    size_t digits = strspn(setting->text, "0123456789");

    setting->is_percent = digits > 0 && digits < 6 && strcmp(setting->text + digits, "%") == 0;
    if (!setting->is_percent)
        return parse_number(setting, setting->text, setting->numbers);
    setting->numbers[0] = strtoull(setting->text, NULL, 10);
    return true;
}

static bool parse(struct job_setting *setting)
{
    const struct job_option_desc *desc = &job_options[setting->option];
    uint64_t *number = setting->numbers;

    switch (desc->kind) {
    case OPTION_FLAG:
        *number = 1;
        return !*setting->text || parse_number(setting, setting->text, number);
    case OPTION_NUMBER:
        return parse_number(setting, setting->text, number);
    case OPTION_NUMBERS:
        return parse_directions(setting);
    case OPTION_SIZE_OR_PERCENT:
        return parse_size_or_percent(setting);
    case OPTION_TIME:
        return fio_parse_time(setting->text, desc->unit_ns, number);
    case OPTION_CHOICE:
        for (*number = 0; desc->choices[*number]; ++*number)
            if (strcmp(desc->choices[*number], setting->text) == 0)
                return true;
        return false;
    default:
        return true;
    }
}

/* To be freed. */
static char *what_it_takes(const struct job_option_desc *desc)
{
    if (desc->kind == OPTION_CHOICE)
        return value_list_choices(desc->choices);
    if (desc->kind == OPTION_TIME)
        return text_format("a whole number of %s, or one with us, ms, s, m, h or d",
                           desc->unit_ns == NS_PER_S ? "seconds" : "microseconds");
    if (desc->most == 1)
        return text_copy("0 or 1");
    if (desc->most == 0)
        return text_copy("a value");

    char *text = desc->most == UINT64_MAX
                     ? text_copy("a whole number, with k, m, g, t or p if you like")
                     : text_format("a whole number from %s to %s", units_count(desc->least).text,
                                   units_count(desc->most).text);

    if (desc->kind == OPTION_SIZE_OR_PERCENT)
        text_append(&text, ", or a whole percentage");
    if (desc->kind == OPTION_NUMBERS)
        text_append(&text, ", or a list of them for reads, writes and trims");
    return text;
}

static bool refuse_value(const struct job_setting *setting, struct diagnostics *list)
{
    const struct job_option_desc *desc = &job_options[setting->option];
    char *takes = what_it_takes(desc);

    if (*setting->text)
        diagnose_error(
            list, setting->origin, "%s takes %s, not \"%.64s\"%s", desc->name, takes, setting->text,
            strchr(setting->text, '$') ? "; a variable is written ${NAME}, in a job file" : "");
    else
        diagnose_error(list, setting->origin, "%s needs %s", desc->name, takes);
    free(takes);
    return false;
}

static struct job_setting default_of(enum job_option option)
{
    struct job_setting setting = { option, job_options[option].fallback, .kb_base = 1024 };

    if (setting.text)
        parse(&setting);
    return setting;
}

bool job_has_default(const struct job *job, enum job_option option)
{
    const struct job_setting *setting = job->settings[option];
    struct job_setting fallback = default_of(option);

    if (!setting->text || !fallback.text)
        return !setting->text;
    return job_options[option].kind <= OPTION_WORDS
               ? strcmp(setting->text, fallback.text) == 0
               : memcmp(setting->numbers, fallback.numbers, sizeof fallback.numbers) == 0;
}

static const struct job_setting *store(struct job_list *jobs, const struct job_setting *setting)
{
    /* NOLINTNEXTLINE(bugprone-sizeof-expression): an array of pointers */
    return *ARRAY_APPEND(jobs->settings, jobs->setting_count) =
               memory_copy(setting, 1, sizeof *setting);
}

void job_list_init(struct job_list *jobs)
{
    *jobs = (struct job_list){ 0 };
    for (enum job_option option = 0; option < JOB_OPTION_COUNT; option++) {
        struct job_setting setting = default_of(option);

        jobs->global.settings[option] = store(jobs, &setting);
    }
}

void job_list_free(struct job_list *jobs)
{
    for (size_t i = 0; i < jobs->setting_count; i++)
        free(jobs->settings[i]);
    free(jobs->settings);
    free(jobs->jobs);
    names_free(&jobs->texts);
    names_free(&jobs->inputs);
}

const char *job_list_keep(struct job_list *jobs, const char *text)
{
    names_add(&jobs->texts, text);
    return jobs->texts.items[jobs->texts.count - 1];
}

bool job_list_begin(struct job_list *jobs, const char *section, struct origin origin,
                    struct diagnostics *list)
{
    jobs->in_job = false;
    jobs->section_count++;
    if (strcmp(section, "global") == 0)
        return true;
    if (!*section)
        return diagnose_error(list, origin, "a job needs a name");
    if (jobs->count == LIMIT_JOBS)
        return diagnose_error(list, origin, "there are more jobs than the limit of 4,096");

    struct job *job = ARRAY_APPEND(jobs->jobs, jobs->count);

    *job = jobs->global;
    job->settings[JOB_NAME] = jobs->settings[JOB_NAME]; /* the one option that is not inherited */
    job->section = job_list_keep(jobs, section);
    job->origin = origin;
    jobs->in_job = true;
    return true;
}

bool job_list_set(struct job_list *jobs, enum job_option option, const char *text,
                  struct origin origin, struct diagnostics *list)
{
    enum option_kind kind = job_options[option].kind;
    struct job *job = jobs->in_job ? &jobs->jobs[jobs->count - 1] : &jobs->global;
    struct job_setting setting = default_of(option);
    char *plain = text_copy(text ? text : "");

    if (kind > OPTION_TEXT_OR_BARE)
        fio_plain_dashes(plain);
    setting.text = job_list_keep(jobs, plain);
    setting.origin = origin;
    setting.order = (uint32_t)jobs->setting_count;
    setting.kb_base = job_number(job, JOB_KB_BASE) ? 1000 : 1024;
    setting.section = jobs->section_count;
    setting.earlier = job->settings[option];
    setting.is_global = !jobs->in_job;
    free(plain);

    /* An unset variable leaves a flag with an empty value, which must not turn it on. */
    bool may_be_empty = kind == OPTION_TEXT_OR_BARE || (kind == OPTION_FLAG && !text) ||
                        (option == JOB_DESCRIPTION && text);

    if ((!*setting.text && !may_be_empty) || !parse(&setting))
        return refuse_value(&setting, list);
    job->settings[option] = store(jobs, &setting);
    return true;
}
