/* Prints the text of --help, for the manual page. With any argument, it prints instead the options
 * of fio's jobs that are not refused, on one line. */
#include <stdbool.h>

#include "base/memory.h"
#include "cli/help.h"

#define OPTION(id, text, kind, ...) { .name = (text), __VA_ARGS__ },
#define ALIAS(text) .alias = (text)
#define DEFAULT(text) .fallback = (text)
#define BECOMES(text) .is_taken = true
#define NO_EFFECT(text) .is_taken = true
#define REFUSED(text) .is_taken = false
#define UNSUPPORTED .is_taken = false

static const struct {
    const char *name, *alias, *fallback;
    bool is_taken;
} job_options[] = {
#include "fio/options.def"
};

static void print_job_options(void)
{
    for (size_t i = 0; i < COUNT_OF(job_options); i++) {
        if (!job_options[i].is_taken)
            continue;
        printf(" %s", job_options[i].name);
        if (job_options[i].alias)
            printf(" %s", job_options[i].alias);
    }
    putchar('\n');
}

int main(int argc, char *argv[])
{
    (void)argv;
    if (argc > 1)
        print_job_options();
    else
        help_print(stdout);
    return 0;
}
