/* A core while it is open. */
#pragma once

#include "profile/command/attach/open.h"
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

/* ---- packed.c ----
 * Cores as systemd and apport store them. */

/* `start` is the file's first bytes, and then zeros. */
enum { PACKING_MARK_SIZE = 16 };
bool may_be_packed_core(const char *path, const char start[PACKING_MARK_SIZE]);

/* The file itself, or if it is packed a temporary file that has no name. -1 on a failure. */
int open_unpacked(const char *path, struct problem *problem);
