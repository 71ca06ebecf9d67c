/* A mix of sizes in a few classes, however many different sizes go in. Neighbours merge when there
 * is no room, so the count and the bytes stay exact, and a common size keeps a class of its own.
 * Pure; all zeros is an empty mix. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { SIZE_CLASSES = 12, SECTOR_BYTES = 512 };

struct size_class {
    double count, bytes;
    uint64_t least_bytes, most_bytes;
    uint64_t usual_bytes; /* the size of the majority, if there is one */
    double lead;          /* of that size over the others, as in Boyer and Moore's vote */
};

struct size_mix {
    size_t class_count;
    struct size_class classes[SIZE_CLASSES + 1]; /* by their means */
};

void size_mix_add(struct size_mix *mix, uint64_t bytes, double count);
void size_mix_merge(struct size_mix *into, const struct size_mix *from, double scale);
void size_mix_reduce(struct size_mix *mix, size_t class_count);

/* Multiplies every size. */
void size_mix_stretch(struct size_mix *mix, double factor);

/* Merges each class that has less than this share of the count into its nearer neighbour. */
void size_mix_drop_rare(struct size_mix *mix, double share);

double size_mix_count(const struct size_mix *mix);
double size_mix_bytes(const struct size_mix *mix);
uint64_t size_mix_largest(const struct size_mix *mix);

/* The class with the highest count. The mix must have one. */
const struct size_class *size_mix_commonest(const struct size_mix *mix);

/* What the common sizes are multiples of, if that is a sector or more; else 1. */
uint64_t size_mix_unit(const struct size_mix *mix);

/* Whether one size stands for the class. */
bool size_class_is_regular(const struct size_class *class);

/* That size, or else the mean to the nearest unit. At least one unit. */
uint64_t size_class_bytes(const struct size_class *class, uint64_t unit_bytes);

uint64_t size_nearest(double bytes, uint64_t unit_bytes);

/* Up to whole pages, and to what a person would write: "700K", "64M", "20G". */
uint64_t size_round_file(uint64_t bytes);
