#include "base/notice.h"
#include "cli/cli.h"
#include "cli/inquiry.h"
#include "cluster/follower.h"
#include "cluster/leader.h"
#include "cluster/link.h"

int main(int argc, char *argv[])
{
    struct error err;

    inquiry_block();
    if (!link_open(&argc, &argv, &err)) {
        notice_error("%s", err.text);
        return STATUS_FAILED;
    }
    if (link_rank() != 0)
        return follower_main();

    const struct executor executor = leader_executor();
    int status = cli_main(argc, argv, &executor);

    return status == STATUS_OK && !link_is_whole() ? STATUS_FAILED : status;
}
