/* The input is one of fio's job files, in any encoding. What follows a form feed is the command
 * line of diskspd-fio, one option to a line, without its dashes. */
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/names.h"
#include "fio/job_file.h"
#include "fio/translate.h"
#include "fuzz/fuzz.h"

static void try_as_command(const struct xml_source *source, const uint8_t *data, size_t size)
{
    char *text = memcpy(memory_zeroed(size + 1, 1), data, size);
    struct diagnostics list = { 0 };
    struct names words = { 0 };
    struct fio_command command;

    names_add(&words, "diskspd-fio");
    /* With a dash and a letter in front, no word can name a file to be read. */
    for (char *rest = text; rest;) {
        char *word = text_format("--%s", strsep(&rest, "\n"));

        if (word[2] >= 'a' && word[2] <= 'z' && !strstr(word, "\u00a0"))
            names_add(&words, word);
        free(word);
    }
    if (fio_arguments_read((int)words.count, words.items, &command, &list) &&
        job_file_read(&command.jobs, source, (struct job_file_rules){ 0 }, &list))
        fuzz_profile(&(struct profile_request){ .purpose = PURPOSE_PRINT,
                                                .translator = fio_command_translator(&command) });
    else if (list.error_count == 0)
        abort();
    fio_command_free(&command);
    diagnostics_free(&list);
    names_free(&words);
    free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const uint8_t *feed = memchr(data, '\f', size);
    size_t file_bytes = feed ? (size_t)(feed - data) : size;
    struct xml_source source;
    struct error err;

    if (!xml_source_from_bytes("job.fio", data, file_bytes, &source, &err))
        return 0;
    if (feed)
        try_as_command(&source, feed + 1, size - file_bytes - 1);
    else if (job_file_recognise(&source))
        fuzz_profile(&(struct profile_request){ PURPOSE_PRINT, source.name, .source = &source,
                                                .translator = fio_file_translator });
    xml_source_free(&source);
    return 0;
}
