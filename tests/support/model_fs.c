#include "support/model_fs.h"

#include "support/model_server.h"
#include "support/test.h"

struct model_disk model_fs_start(const char *folder, struct model model)
{
    return model_launch(model_fs_serve, folder, &model);
}

static bool is_work(const struct model_request *request, const void *unused)
{
    (void)unused;
    return !request->background && request->op != MODEL_LOOKUP;
}

struct model_log model_fs_work(struct model_log log)
{
    return model_where(log, is_work, NULL);
}

static bool is_under(const struct model_request *request, const void *path_part)
{
    return strstr(request->path, path_part) != NULL;
}

struct model_log model_fs_under(struct model_log log, const char *path_part)
{
    return model_where(log, is_under, path_part);
}

const char *model_fs_story(struct model_log log, size_t count)
{
    char *text = text_copy("");

    for (size_t i = 0; i < count && i < log.count; i++)
        text_append(&text, i ? " %s" : "%s", model_op_name(log.requests[i].op));
    return test_keep(text);
}
