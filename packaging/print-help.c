/* Prints the text of --help, for the manual page. */
#include "cli/help.h"

int main(void)
{
    help_print(stdout);
    return 0;
}
