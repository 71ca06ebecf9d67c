#include "store/recover.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"

static bool bad_attribute(const xmlNode *node, const char *name, struct error *err)
{
    const char *value = node_attribute(node, name);

    if (!value)
        return error_input(err, "<%s> has no %s", (const char *)node->name, name);
    return error_input(err, "<%s> cannot have %s=\"%.80s\"", (const char *)node->name, name, value);
}

static bool read_text(const xmlNode *node, const char *name, const char **text, struct error *err)
{
    *text = node_attribute(node, name);
    return *text || bad_attribute(node, name, err);
}

static bool read_number(const xmlNode *node, const char *name, double *value, struct error *err)
{
    return node_parse_number(node_attribute(node, name), value) || bad_attribute(node, name, err);
}

static bool read_index(const xmlNode *node, const char *name, uint32_t *index, struct error *err)
{
    double value = 0;

    if (!read_number(node, name, &value, err))
        return false;
    if (value < 1 || value > UINT32_MAX || value != floor(value))
        return bad_attribute(node, name, err);
    *index = (uint32_t)value;
    return true;
}

static bool read_check(const xmlNode *node, struct checks *checks, struct error *err)
{
    const char *id = NULL;
    const char *name = NULL;

    if (!read_text(node, "Id", &id, err) || !read_text(node, "Status", &name, err))
        return false;
    for (enum check_status status = CHECK_OK; status <= CHECK_INVALID; status++) {
        if (strcmp(name, check_status_name(status)) == 0) {
            checks_add(checks, id, status, node_attribute(node, "For"), node_text(node));
            return true;
        }
    }
    return bad_attribute(node, "Status", err);
}

bool recover_findings(const xmlNode *parent, struct metrics *metrics, struct checks *checks,
                      struct error *err)
{
    FOR_EACH_CHILD (metric, parent, "Metric") {
        const char *name = NULL;
        double value = 0;

        if (!read_text(metric, "Name", &name, err) || !read_number(metric, "Value", &value, err))
            return false;
        metrics_add(metrics, name, value);
    }
    FOR_EACH_CHILD (check, parent, "Check")
        if (!read_check(check, checks, err))
            return false;
    return true;
}

static void recover_storage(const xmlNode *storage, struct run_summary *summary)
{
    FOR_EACH_CHILD (volume, storage, "Volume") {
        const char *mount_point = node_attribute(volume, "MountPoint");

        summary_add_volume(summary, node_attribute(volume, "FileSystem"),
                           node_attribute(volume, "Source"));
        if (mount_point)
            text_append(&summary->mount_points, "%s\n", mount_point);
    }
    FOR_EACH_CHILD (device, storage, "Device")
        summary_add_model(summary, node_attribute(device, "Model"));
}

bool recover_summary(const xmlNode *element, struct run_summary *summary, struct error *err)
{
    const char *end = NULL;

    if (!read_index(element, "Span", &summary->label.span, err) ||
        !read_index(element, "Point", &summary->label.point, err) ||
        !read_index(element, "Round", &summary->label.round, err) ||
        !read_number(element, "Seconds", &summary->seconds, err) ||
        !read_text(element, "End", &end, err))
        return false;
    if (!run_end_parse(end, &summary->end))
        return bad_attribute(element, "End", err);
    FOR_EACH_CHILD (setting, element, "Setting") {
        const char *key = NULL;
        const char *value = NULL;

        if (!read_text(setting, "Key", &key, err) || !read_text(setting, "Value", &value, err))
            return false;
        summary_add_setting(summary, key, value);
    }
    FOR_EACH_CHILD (file, element, "File") {
        const char *target = NULL;
        const char *path = NULL;

        if (!read_text(file, "For", &target, err) || !read_text(file, "Path", &path, err))
            return false;
        summary_add_file(summary, target, path, node_attribute(file, "Identity"),
                         node_attribute(file, "Preparation"));
        if (node_attribute(file, "Stamped"))
            summary->files[summary->file_count - 1].stamped =
                text_copy(node_attribute(file, "Stamped"));
    }
    if (node_child(element, "Failure"))
        summary->failure = text_copy(node_text(node_child(element, "Failure")));
    recover_storage(node_child(element, "Storage"), summary);
    return recover_findings(element, &summary->metrics, &summary->checks, err);
}
