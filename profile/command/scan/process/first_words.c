/* Gives each distinct first word a small number. */
#include "profile/command/scan/process/pointers.h"

#include "profile/command/scan/resources.h"

enum { TABLE_BITS = 17 }; /* so that it is at most half full */

struct first_words new_first_words(uint16_t *number_of_chunk)
{
    return (struct first_words){ .number_of_chunk = number_of_chunk,
                                 .by_number = NEW_ARRAY(uint64_t, UINT16_MAX + 1),
                                 .table = NEW_ARRAY(uint16_t, 1 << TABLE_BITS) };
}

void free_first_words(struct first_words *words)
{
    free_array(words->by_number);
    free_array(words->table);
}

static bool is_in_module(const struct list *modules, uint64_t address)
{
    size_t low = 0;
    for (size_t high = modules->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (((const struct loaded_module *)modules->items[middle])->end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low < modules->count &&
           ((const struct loaded_module *)modules->items[low])->start <= address;
}

uint16_t number_first_word(struct first_words *words, const struct list *modules, uint64_t word)
{
    size_t slot = hash_word(word) >> (64 - TABLE_BITS);
    while (words->table[slot] != 0 && words->by_number[words->table[slot]] != word)
        slot = (slot + 1) % (1 << TABLE_BITS);
    if (words->table[slot] == 0 && words->count != UINT16_MAX && is_in_module(modules, word)) {
        words->table[slot] = (uint16_t)++words->count;
        words->by_number[words->count] = word;
    }
    return words->table[slot];
}
