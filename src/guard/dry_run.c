#include "guard/dry_run.h"

#include "base/units.h"

void dry_run_describe_missing(const struct guard_request *request, FILE *out)
{
    const struct demands *demands = &request->demands;

    bool is_empty = demands->grows && demands->written_bytes == 0;

    fprintf(out, is_empty ? "would be created empty, to grow to %s" : "would be created at %s",
            units_size(demands->file_bytes).text);
    if (demands->written_bytes > 0)
        fputs(" and filled", out);
    else if (!is_empty)
        fputs(demands->reserved_bytes > 0 ? ", allocated" : ", sparse", out);
    fputs(demands->writes ? ", then written" : ", then read", out);
    if (request->remove_after)
        fputs(", and removed at the end", out);
}

void dry_run_describe_present(const struct guard_request *request, const struct identity *identity,
                              bool is_reworked, bool is_free, FILE *out)
{
    const struct demands *demands = &request->demands;
    bool is_file = identity->kind == TARGET_FILE;
    bool grows = is_file && demands->file_bytes > identity->size_bytes;

    fprintf(out, "%s of %s; would be ", is_file ? "file" : "device",
            units_size(identity->size_bytes).text);
    if (grows)
        fprintf(out, "extended to %s, ", units_size(demands->file_bytes).text);
    if (is_reworked)
        fputs(demands->rebuilds ? "rebuilt before each run, "
              : demands->no_cow ? "rebuilt or filled where unwritten, "
                                : "filled where unwritten, ",
              out);
    if (grows || is_reworked)
        fputs(demands->writes ? "then written" : "then read", out);
    else
        fputs(demands->writes ? "written" : "read, and not changed", out);
    if (demands->writes)
        fputs(is_free ? " (it holds no data but diskspd's)"
                      : " (by consent: its data would be lost)",
              out);
    if (is_file && request->remove_earlier)
        fputs("; and removed at the end, if diskspd created it", out);
}
