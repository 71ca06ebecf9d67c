/* The input is a command line, one argument to a line. */
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "cli/options.h"
#include "fuzz/fuzz.h"

enum { MOST_ARGUMENTS = 64 };

/* Stands in for whatever file -X or --report names. */
static const char stored_profile[] =
    "<Profile><TimeSpans><TimeSpan Name='peak'><Targets><Target Name='data'><Path>*1</Path>"
    "<Random>8K</Random></Target><Target Name='log'><Path>log.dat</Path><Rate>100</Rate></Target>"
    "<Target Name='guest' Count='3'><Path>g{n}</Path></Target></Targets></TimeSpan><TimeSpan>"
    "<Targets><Target Name='disk'><Path>*</Path></Target></Targets></TimeSpan>"
    "<TimeSpan><Targets><Target Name='mail'><Path>*1</Path><FileSets>"
    "<FileSet Name='box' Count='9' Existing='50' Size='4K'/><FileSet Name='own' From='a'/>"
    "</FileSets><Scenarios><Scenario Name='save'><Copy Set='own' To='box'/><Write/><Rename/>"
    "</Scenario></Scenarios></Target></Targets></TimeSpan></TimeSpans>"
    "<Variants><Variant Name='a'><Set Key='guest.Count'>2</Set></Variant><Variant Name='b'>"
    "<Set Key='BlockSize'>4K</Set><Set Key='log.Rate'/></Variant></Variants></Profile>";

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = memcpy(memory_zeroed(size + 1, 1), data, size);
    char *arguments[MOST_ARGUMENTS + 1] = { "diskspd" };
    int count = 1;
    struct options options;
    struct diagnostics list = { 0 };

    /* Each is a copy, so that reading past its end is noticed. */
    for (char *rest = text; rest && *rest && count < MOST_ARGUMENTS;)
        arguments[count++] = text_copy(strsep(&rest, "\n"));
    if (options_parse(count, arguments, &options, &list) &&
        (options.action == ACTION_RUN || options.action == ACTION_PRINT_PROFILE ||
         options.action == ACTION_REPORT)) {
        struct profile_request request = options.request;

        if (request.path)
            request.text = stored_profile;
        fuzz_profile(&request);
    }
    options_free(&options);
    diagnostics_free(&list);
    while (count > 1)
        free(arguments[--count]);
    free(text);
    return 0;
}
