#include "batch/digest.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Text is escaped, so these occur only as tags; at this depth a TimeSpan is a run. */
static const char run_start[] = "  <TimeSpan>\n";
static const char run_end[] = "  </TimeSpan>\n";
static const char summary_tag[] = "<Summary Span=\"";

static bool is_summed_up(const struct batch *batch, const char *run)
{
    const char *summary = strstr(run, summary_tag);

    if (!summary || !strstr(summary, " End=\"complete\"") || strstr(summary, "<Rank "))
        return false;

    size_t span = strtoul(summary + strlen(summary_tag), NULL, 10);

    return span >= 1 && span <= batch->profile->span_count &&
           experiment_is_reported(&batch->experiments[span - 1]);
}

static void end_run(const struct batch *batch, struct piece *run, FILE *out)
{
    piece_close(run);
    if (!is_summed_up(batch, run->text))
        fputs(run->text, out);
    free(run->text);
}

static void filter(const struct batch *batch, FILE *in, FILE *out)
{
    struct piece run = { 0 };
    char *line = NULL;
    size_t capacity = 0;

    while (getline(&line, &capacity, in) > 0) {
        if (!run.stream && strcmp(line, run_start) == 0)
            piece_open(&run);
        fputs(line, run.stream ? run.stream : out);
        if (run.stream && strcmp(line, run_end) == 0)
            end_run(batch, &run, out);
    }
    if (run.stream)
        end_run(batch, &run, out);
    free(line);
}

bool digest_make(const struct batch *batch, const struct spool *spool, struct piece *digest,
                 struct error *err)
{
    int fd = dup(spool->fd);
    FILE *in = fd < 0 ? NULL : fdopen(fd, "r");

    piece_open(digest);
    if (in && fseek(in, 0, SEEK_SET) == 0)
        filter(batch, in, digest->stream);

    bool made = (in && feof(in)) || error_system(err, errno, "cannot read the result back");

    piece_close(digest);
    if (in)
        fclose(in);
    else if (fd >= 0)
        close(fd);
    return made;
}
