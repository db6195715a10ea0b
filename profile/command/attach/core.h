/* A core while it is open. */
#pragma once

#include "profile/command/attach/outside_target.h"

struct core {
    struct outside_target outside;
    int descriptor;
    struct list segments; /* its PT_LOAD headers, by address */
    struct list threads, files, mappings;
    uint64_t random_bytes; /* where AT_RANDOM points */
    uint64_t vdso;
};

/* Takes the process's id, its threads and its files. The notes must last as long as the core. */
void read_core_notes(struct core *core, const char *bytes, size_t size);

/* Joins the segments and the files into the mappings. */
void list_core_mappings(struct core *core);

/* The kernel leaves the list of files out once it passes 4 MiB. This gives the modules' mappings
 * their paths all the same. It needs the root. */
void name_unlisted_files(struct core *core);
