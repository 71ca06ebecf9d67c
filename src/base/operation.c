#include "base/operation.h"

const struct op_desc operations[OP_COUNT] = {
    [OP_READ] = { "read", OPS_PRIMARY | OPS_REQUEST | OPS_READING },
    [OP_WRITE] = { "write", OPS_PRIMARY | OPS_REQUEST | OPS_WRITING },
    [OP_FLUSH] = { "flush", OPS_REQUEST | OPS_FLUSHING | OPS_DURABLE },
    [OP_TRIM] = { "trim", OPS_PRIMARY | OPS_REQUEST | OPS_TRIMMING },
    [OP_COMMIT] = { "commit", OPS_DURABLE },
};

enum operation operation_find(const char *name)
{
    enum operation op = 0;

    while (op < OP_COUNT && strcmp(name, operations[op].name) != 0)
        op++;
    return op;
}
