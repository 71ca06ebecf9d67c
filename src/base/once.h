/* Plain members that one thread changes while another may read them. Each access is a single move,
 * and orders nothing. The writer itself reads them as usual. */
#pragma once

#define WRITE_ONCE(member, value)                                                                  \
    __atomic_store(&(member), &(__typeof__(member)){ value }, __ATOMIC_RELAXED)

/* What is read after it is read later. */
#define READ_ONCE(member, copy) __atomic_load(&(member), &(copy), __ATOMIC_ACQUIRE)
