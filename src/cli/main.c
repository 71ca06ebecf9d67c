#include "cli/cli.h"
#include "cli/inquiry.h"

int main(int argc, char *argv[])
{
    inquiry_block();
    return cli_main(argc, argv, NULL);
}
