#include "unit/profile/loading.h"

#include <stdarg.h>
#include <stdlib.h>

static char *messages(const struct diagnostics *list, bool errors)
{
    char *text = text_copy("");

    for (size_t i = 0; i < list->count; i++)
        if (list->items[i].is_error == errors)
            text_append(&text, "%s\n", list->items[i].text);
    return test_keep(text);
}

struct loaded load_line(const char *format, ...)
{
    va_list args;

    va_start(args, format);
    char *line = test_keep(text_vformat(format, args));
    va_end(args);

    char **argv = NULL;
    size_t argc = 0;
    *ARRAY_APPEND(argv, argc) = test_format("diskspd");
    while (line && *(line += strspn(line, " "))) {
        bool quoted = *line == '\'';

        line += quoted;
        *ARRAY_APPEND(argv, argc) = strsep(&line, quoted ? "'" : " ");
    }

    struct options *options = test_keep(memory_zeroed(1, sizeof *options));
    struct diagnostics list = { 0 };
    struct loaded loaded = { .options = options };
    if (options_parse((int)argc, argv, options, &list) && options->action <= ACTION_PRINT_PROFILE)
        loaded.profile = test_keep(profile_read(&options->request, &list));
    loaded.errors = messages(&list, true);
    loaded.warnings = messages(&list, false);
    diagnostics_free(&list);
    free(argv);
    return loaded;
}

struct loaded load_xml(const char *xml, const char *arguments)
{
    write_text("p.xml", xml);
    return load_line("-Xp.xml %s", arguments);
}

const struct profile *accepted(struct loaded loaded)
{
    if (!loaded.profile)
        test_fail("refused: %s\n%s", loaded.options->command_line, loaded.errors);
    return loaded.profile;
}

const char *refusal(struct loaded loaded)
{
    if (loaded.profile || !*loaded.errors)
        test_fail("not refused: %s", loaded.options->command_line);
    return loaded.errors;
}

const char *small_profile(const char *in_span, const char *in_target)
{
    return test_format("<Profile><TimeSpans><TimeSpan>\n%s\n<Targets><Target><Path>t.dat</Path>\n"
                       "%s\n</Target></Targets></TimeSpan></TimeSpans></Profile>\n",
                       in_span, in_target);
}

const struct target_spec *target_of(const char *line)
{
    return accepted(load_line("%s", line))->spans[0].targets;
}
