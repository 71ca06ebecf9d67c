#include "fio/translate.h"
#include "profile/read.h"
#include "support/test.h"

/* The first error of a small job with this option, or "". */
static const char *error_with(const char *name, const char *value)
{
    char *words[] = { "fio", "--name=a", "--size=1m", test_format("--%s=%s", name, value) };
    struct diagnostics list = { 0 };
    struct fio_command command;
    struct error err = { 0 };

    if (fio_arguments_read(COUNT_OF(words), words, &command, &list))
        profile_free(profile_read(
            &(struct profile_request){ .purpose = PURPOSE_CHECK,
                                       .translator = fio_command_translator(&command) },
            &list));
    if (list.error_count > 0)
        diagnostics_to_error(&list, &err);
    diagnostics_free(&list);
    fio_command_free(&command);
    return test_format("%s", err.text);
}

TEST(every_option_that_is_not_translated_is_refused_by_name)
{
    for (const struct job_option_desc *option = job_options;
         option < job_options + JOB_OPTION_COUNT; option++) {
        const char *fallback = option->fallback ? option->fallback : "";
        const char *other = option->choices
                                ? option->choices[strcmp(option->choices[0], fallback) == 0]
                            : strcmp(fallback, "1") == 0 ? "0"
                                                         : "1";

        if (option->treatment == TREAT_REFUSE)
            assert_contains(error_with(option->name, other),
                            test_format(": %s is refused: ", option->name));
    }
}

TEST(every_option_takes_its_default)
{
    for (const struct job_option_desc *option = job_options;
         option < job_options + JOB_OPTION_COUNT; option++)
        if (option->fallback)
            ck_assert_str_eq(error_with(option->name, option->fallback), "");
}
