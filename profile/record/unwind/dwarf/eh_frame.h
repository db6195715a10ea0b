/* Finds the entry of .eh_frame that describes an address. The bytes may be malformed. */
#pragma once

#include "profile/record/unwind/dwarf/byte_reader.h"

/* As in .eh_frame_hdr: offsets from index_base, sorted by function. */
struct index_entry {
    int32_t function, description;
};

struct unwind_tables {
    uintptr_t start, end; /* readable memory that holds .eh_frame */
    uintptr_t index_base;
    const struct index_entry *index;
    size_t index_count;
};

/* A frame description entry (FDE), with what its common entry (CIE) adds. */
struct frame_description {
    uintptr_t start, end; /* the code */
    struct reader common_instructions, instructions;
    uint64_t code_alignment, data_alignment;
    uint64_t return_register;
    uint8_t pointer_encoding;
    bool has_augmentation_data;
    bool is_signal_frame;
};

/* Returns the address of .eh_frame, or 0. Sets the index if .eh_frame_hdr has one. */
uintptr_t pfa_eh_frame_read_header(struct reader header, struct unwind_tables *tables);

/* Builds the index that the linker left out, in permanent memory. .eh_frame is at tables->start. */
void pfa_eh_frame_build_index(struct unwind_tables *tables);

bool pfa_eh_frame_find(const struct unwind_tables *tables, uintptr_t address,
                       struct frame_description *description);
