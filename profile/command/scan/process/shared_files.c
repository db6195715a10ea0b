/* Only root may open a mapping's file by its addresses. Others need its path. */
#include "profile/command/scan/process/pointers.h"

#include "profile/command/command.h"

#include <inttypes.h>
#include <sys/stat.h>

static int open_file_of(struct target *target, const struct target_mapping *mapping)
{
    char *name = new_text("map_files/%" PRIx64 "-%" PRIx64, mapping->start, mapping->end);
    int file = target->open_proc(target, name);
    free(name);
    return file >= 0 || mapping->is_deleted ? file : target->open_file(target, mapping->path);
}

bool search_shared_file(struct pointer_search *search, const struct area_part *part, uint64_t base,
                        uint64_t *budget)
{
    const struct target_mapping *mapping = part->mapping;
    int file = open_file_of(search->reader->target, mapping);
    if (file < 0)
        return false;
    struct stat status;
    uint64_t size = fstat(file, &status) == 0 && status.st_ino == mapping->inode
                        ? (uint64_t)status.st_blocks * S_BLKSIZE
                        : UINT64_MAX;
    bool is_affordable = size <= *budget;
    *budget -= is_affordable ? size : 0;
    uint64_t origin = mapping->start - mapping->file_offset; /* where the file would start */
    for (uint64_t at = part->range.start; is_affordable && at < part->range.end;) {
        off_t data = lseek(file, (off_t)(at - origin), SEEK_DATA);
        off_t hole = lseek(file, data, SEEK_HOLE);
        if (data < 0 || hole <= data)
            break;
        at = LESSER(align_up(origin + (uint64_t)hole, sizeof(uint64_t)), part->range.end);
        search_range(search, (struct address_range){ origin + (uint64_t)data, at }, base,
                     ALL_PAGES);
    }
    close(file);
    return is_affordable;
}
