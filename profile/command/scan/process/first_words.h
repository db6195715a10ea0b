/* Words at the starts of chunks that point into a module, as a C++ object's first word does. */
#pragma once

#include "profile/command/scan/process/areas.h"

struct first_words {
    uint16_t *number_of_chunk; /* 0 for none */
    uint64_t *by_number;
    uint16_t *table; /* of numbers, by the word's hash */
    uint32_t count;
};

/* Several may share `number_of_chunk`, each for chunks of its own. It is the caller's to free. */
struct first_words new_first_words(uint16_t *number_of_chunk);
void free_first_words(struct first_words *words);

/* 0 if the word is in no module, or the numbers have run out. */
uint16_t number_first_word(struct first_words *words, const struct list *modules, uint64_t word);
