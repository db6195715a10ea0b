/* Asks the kernel's page map which pages matter. Without one, as in a core, all are read. */
#include "profile/command/scan/process/pages.h"

#include "profile/command/attach/open.h"
#include "profile/command/scan/resources.h"

#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* The bits of an entry in /proc/PID/pagemap. */
#define IS_PRESENT ((uint64_t)1 << 63)
#define IS_SWAPPED ((uint64_t)1 << 62)
#define IS_FILE_OR_SHARED ((uint64_t)1 << 61)
#define IS_GUARD ((uint64_t)1 << 58)

/* Of the ioctl PAGEMAP_SCAN, which older headers lack. */
struct page_query {
    uint64_t size, flags, start, end, walk_end, regions, region_count, most_pages;
    uint64_t inverted, all_of, any_of, returned;
};
#define FIND_PAGES _IOWR('f', 16, struct page_query)
enum { PRESENT_OR_SWAPPED = 1 << 3 | 1 << 4 };

/* Moves `page` on to the first that is in use, or to `end`. False if the kernel cannot tell. */
static bool find_used_page(const struct page_reader *reader, uint64_t *page, uint64_t end)
{
    struct {
        uint64_t start, end, categories;
    } found = { .start = end * reader->page_size };
    struct page_query query = { .size = sizeof query,
                                .start = *page * reader->page_size,
                                .end = found.start,
                                .regions = (uintptr_t)&found,
                                .region_count = 1,
                                .most_pages = 1,
                                .any_of = PRESENT_OR_SWAPPED,
                                .returned = PRESENT_OR_SWAPPED };
    if (ioctl(reader->page_map, FIND_PAGES, &query) < 0)
        return false;
    *page = found.start / reader->page_size;
    return true;
}

struct page_reader *open_page_reader(struct target *target)
{
    struct page_reader *reader = NEW_ARRAY(struct page_reader, 1);
    reader->target = target;
    reader->page_map = target->open_proc(target, "pagemap");
    reader->memory = target->open_proc(target, "mem");
    reader->page_size = reader->page_map >= 0 ? (size_t)getpagesize() : SMALLEST_PAGE;
    reader->can_skip = find_used_page(reader, &(uint64_t){ 0 }, 1);
    return reader;
}

void close_page_reader(struct page_reader *reader)
{
    if (reader->page_map >= 0)
        close(reader->page_map);
    if (reader->memory >= 0)
        close(reader->memory);
    free_array(reader);
}

static bool may_be_written(struct page_reader *reader, uint64_t page, uint64_t limit,
                           enum page_choice choice)
{
    enum { LEAST_CACHED = 256 };
    if (reader->page_map < 0 || choice == ALL_PAGES)
        return true;
    if (page - reader->first_cached >= reader->cached_count) {
        size_t count = LESSER(limit / reader->page_size - page + LEAST_CACHED, CACHED_PAGES);
        ssize_t size = pread(reader->page_map, reader->entries, count * sizeof(uint64_t),
                             (off_t)(page * sizeof(uint64_t)));
        reader->first_cached = page;
        reader->cached_count = size > 0 ? (size_t)size / sizeof(uint64_t) : 0;
        if (reader->cached_count == 0)
            return true;
    }
    uint64_t entry = reader->entries[page - reader->first_cached];
    return (entry & IS_SWAPPED && !(entry & IS_GUARD)) ||
           (entry & IS_PRESENT && (choice == MAPPED_PAGES || !(entry & IS_FILE_OR_SHARED)));
}

/* The file in /proc also reads what the process has protected from itself. */
static bool copy(struct page_reader *reader, uint64_t start, uint64_t end)
{
    size_t size = end - start;
    if (!target_read(reader->target, start, reader->buffer, size) &&
        pread(reader->memory, reader->buffer, size, (off_t)start) != (ssize_t)size)
        return false;
    memset(reader->buffer + size, 0, LESSER(RUN_SLACK, sizeof reader->buffer - size));
    return true;
}

void read_run(struct page_reader *reader, uint64_t start, uint64_t limit, enum page_choice choice)
{
    size_t page_size = reader->page_size;
    uint64_t page = start / page_size, first_end = LESSER((page + 1) * page_size, limit);
    bool is_written = may_be_written(reader, page, limit, choice);
    uint64_t longest = is_written ? LESSER(limit, start + LONGEST_RUN + RUN_SLACK) : limit;
    do {
        page++;
        if (!is_written && reader->can_skip && page + CACHED_PAGES < limit / page_size &&
            page - reader->first_cached >= reader->cached_count)
            find_used_page(reader, &page, limit / page_size);
    } while (page * page_size < longest &&
             may_be_written(reader, page, limit, choice) == is_written);
    uint64_t end = LESSER(page * page_size, longest);
    reader->start = start;
    reader->end = is_written ? LESSER(end, start + LONGEST_RUN) : end;
    reader->bytes = is_written ? reader->buffer : NULL;
    if (!is_written || copy(reader, start, end))
        return;
    reader->end = first_end;
    if (copy(reader, start, first_end))
        return;
    if (reader->target->kind == TARGET_CORE)
        reader->end = LESSER(align_down(next_in_core(reader->target, first_end), page_size), limit);
    reader->end = GREATER(reader->end, first_end);
    reader->bytes = NULL;
    reader->unread_bytes += reader->end - start;
}
