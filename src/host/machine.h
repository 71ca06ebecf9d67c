/* What kind of machine this is. Any thread may call. `root` is the folder that holds proc/ and
 * sys/: "" for this machine. */
#pragma once
#include <stdint.h>

/* Owns its strings, which are NULL where unknown. */
struct machine {
    char *host_name;
    char *operating_system;
    char *kernel;
    char *architecture;
    char *product;
    char *cpu_model;
    char *governor;
    const char *hypervisor; /* static; NULL if there is no sign of one */
    uint64_t memory_bytes;  /* 0 if unknown */
    uint64_t page_bytes;
};

void machine_describe(const char *root, struct machine *machine);
void machine_free(struct machine *machine);

/* The hypervisor's name, or NULL if there is no sign of one. */
const char *machine_hypervisor(const char *root);
