/* What --dry-run says of each target, from the findings of target_set_guard. */
#include "plan/files_table.h"

#include "base/units.h"

static void describe_new(const struct item *item, FILE *out)
{
    const struct demands *demands = &item->demands;

    fprintf(out, "would be created at %s", units_size(demands->file_bytes).text);
    if (demands->written_bytes > 0)
        fputs(" and filled", out);
    else
        fputs(demands->reserved_bytes > 0 ? ", allocated" : ", sparse", out);
    fputs(demands->writes ? ", then written" : ", then read", out);
    if (item->remove_after)
        fputs(", and removed at the end", out);
}

static void describe_present(const struct item *item, FILE *out)
{
    const struct demands *demands = &item->demands;
    bool is_file = item->identity.kind == TARGET_FILE;
    bool grows = is_file && demands->file_bytes > item->identity.size_bytes;

    fprintf(out, "%s of %s; would be ", is_file ? "file" : "device",
            units_size(item->identity.size_bytes).text);
    if (grows)
        fprintf(out, "extended to %s, ", units_size(demands->file_bytes).text);
    if (item->reworked)
        fputs(demands->rebuilds ? "rebuilt before each run, "
              : demands->no_cow ? "rebuilt or filled where unwritten, "
                                : "filled where unwritten, ",
              out);
    if (grows || item->reworked)
        fputs(demands->writes ? "then written" : "then read", out);
    else
        fputs(demands->writes ? "written" : "read, and not changed", out);
    if (demands->writes)
        fputs(item->standing == STANDING_FREE ? " (it holds no data but diskspd's)"
                                              : " (by consent: its data would be lost)",
              out);
}

void target_set_describe(const struct target_set *files, FILE *out)
{
    for (size_t i = 0; i < files->item_count; i++) {
        const struct item *item = files->items[i];

        if (!item->is_target)
            continue;
        fprintf(out, "%s: ", item->path);
        if (item->identity.kind == TARGET_MISSING)
            describe_new(item, out);
        else
            describe_present(item, out);
        fputc('\n', out);
    }
}
