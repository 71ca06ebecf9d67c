#include "fio/translation.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

static struct origin origin_of(const struct job *job, enum job_option option)
{
    return job_states(job, option) ? job->settings[option]->origin : job->origin;
}

struct node *job_put(const struct job_target *target, struct node *parent, enum field_id id,
                     enum job_option cause)
{
    if (!field_is(id, REPEATS))
        FOR_EACH_CHILD (child, parent)
            if (child->id == id)
                return child;
    return node_add(parent, id, origin_of(target->job, cause));
}

struct node *job_put_text(const struct job_target *target, struct node *parent, enum field_id id,
                          enum job_option cause, const char *format, ...)
{
    struct node *node = job_put(target, parent, id, cause);
    va_list args;

    va_start(args, format);
    node_set_text(node, document_keep(target->translation->document, text_vformat(format, args)),
                  origin_of(target->job, cause));
    va_end(args);
    return node;
}

struct node *job_put_number(const struct job_target *target, struct node *parent, enum field_id id,
                            enum job_option cause, uint64_t number)
{
    return job_put_text(target, parent, id, cause, "%s", value_format(id, number).text);
}

__attribute__((format(printf, 4, 0))) static void tell(const struct job_target *target,
                                                       enum job_option option, bool refuses,
                                                       const char *format, va_list args)
{
    const char *value = job_text(target->job, option);
    struct origin origin = origin_of(target->job, option);
    bool shows_value = value && *value && origin.line > 0; /* an argument is its own origin */
    char *subject = text_format("%s%s%.80s", job_options[option].name, shows_value ? "=" : "",
                                shows_value ? value : "");
    char *text = text_vformat(format, args);

    if (refuses)
        diagnose_error(target->translation->list, origin, "%s is refused: %s", subject, text);
    else
        diagnose_warning(target->translation->list, origin, "%s %s", subject, text);
    free(subject);
    free(text);
}

bool job_refuse(const struct job_target *target, enum job_option option, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    tell(target, option, true, format, args);
    va_end(args);
    return false;
}

void job_warn(const struct job_target *target, enum job_option option, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    tell(target, option, false, format, args);
    va_end(args);
}

struct job_mode job_mode(const struct job *job)
{
    static const struct {
        const char *name;
        bool does[JOB_DIRECTIONS];
    } modes[] = {
        { "read", { true, false, false } },     { "write", { false, true, false } },
        { "trim", { false, false, true } },     { "rw", { true, true, false } },
        { "readwrite", { true, true, false } }, { "trimwrite", { false, true, true } },
    };
    const char *text = job_text(job, JOB_RW);
    const char *colon = strchr(text, ':');
    struct job_mode mode = { .is_random = text_starts_with(text, "rand"),
                             .modifier = colon ? colon + 1 : NULL };

    text += mode.is_random ? strlen("rand") : 0;
    for (size_t i = 0; i < COUNT_OF(modes); i++) {
        if (strlen(modes[i].name) == strcspn(text, ":") && text_starts_with(text, modes[i].name)) {
            memcpy(mode.does, modes[i].does, sizeof mode.does);
            mode.valid = true;
        }
    }
    return mode;
}

uint64_t job_write_percent(const struct job *job)
{
    struct job_mode mode = job_mode(job);

    if (!mode.does[JOB_READS] || !mode.does[JOB_WRITES])
        return mode.does[JOB_WRITES] ? 100 : 0;
    return job_later(job, JOB_RWMIXREAD, JOB_RWMIXWRITE) == JOB_RWMIXREAD
               ? 100 - job_number(job, JOB_RWMIXREAD)
               : job_number(job, JOB_RWMIXWRITE);
}
