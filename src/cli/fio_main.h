/* diskspd-fio: the same program under a name that ends in "fio", where it takes fio's command line
 * and prints fio's reports. Main thread only. */
#pragma once
#include <stdio.h>

#include "cli/command.h"
#include "fio/arguments.h"

bool fio_main_is_called(const char *program);

/* In place of options_parse. The options borrow the command: free it after them, either way. */
bool fio_main_parse(int argc, char *const argv[], struct fio_command *command,
                    struct options *options, struct diagnostics *list);

void fio_main_print_help(FILE *out);
void fio_main_print_version(FILE *out);
