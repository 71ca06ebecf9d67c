#include "base/operation.h"

const struct op_desc operations[OP_COUNT] = {
    [OP_READ] = { "read", OPS_PRIMARY | OPS_REQUEST | OPS_READING },
    [OP_WRITE] = { "write", OPS_PRIMARY | OPS_REQUEST | OPS_WRITING },
    [OP_FLUSH] = { "flush", OPS_REQUEST | OPS_FLUSHING | OPS_DURABLE },
    [OP_TRIM] = { "trim", OPS_PRIMARY | OPS_REQUEST | OPS_TRIMMING },
    [OP_COMMIT] = { "commit", OPS_DURABLE },
    [OP_CREATE] = { "create", OPS_REQUEST | OPS_METADATA },
    [OP_OPEN] = { "open", OPS_REQUEST | OPS_METADATA },
    [OP_CLOSE] = { "close", OPS_REQUEST | OPS_METADATA },
    [OP_COPY] = { "copy", OPS_REQUEST | OPS_COPYING },
    [OP_STAT] = { "stat", OPS_REQUEST | OPS_METADATA },
    [OP_TOUCH] = { "touch", OPS_REQUEST | OPS_METADATA },
    [OP_TRUNCATE] = { "truncate", OPS_REQUEST | OPS_METADATA },
    [OP_RENAME] = { "rename", OPS_REQUEST | OPS_METADATA },
    [OP_DELETE] = { "delete", OPS_REQUEST | OPS_METADATA },
    [OP_LIST] = { "list", OPS_REQUEST | OPS_METADATA },
    [OP_MKDIR] = { "mkdir", OPS_REQUEST | OPS_METADATA },
    [OP_RMDIR] = { "rmdir", OPS_REQUEST | OPS_METADATA },
};

enum operation operation_find(const char *name)
{
    enum operation op = 0;

    while (op < OP_COUNT && strcmp(name, operations[op].name) != 0)
        op++;
    return op;
}
