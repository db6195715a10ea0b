/* Searches lists of words. */
#include "profile/support/parse.h"

const char *pfa_next_word(const char *words)
{
    const char *bar = strchr(words, '|');
    return bar ? bar + 1 : NULL;
}

/* The length of the first of the words, if the text starts with it; or 0. */
static size_t length_if_first(const char *text, const char *words)
{
    size_t length = 0;
    for (; words[length] && words[length] != '|'; length++) {
        if (words[length] != text[length])
            return 0;
    }
    return length;
}

size_t pfa_length_of_prefix(const char *text, const char *words)
{
    size_t length = 0;
    for (; words && length == 0; words = pfa_next_word(words))
        length = length_if_first(text, words);
    return length;
}

bool pfa_is_one_of(const char *text, const char *words)
{
    for (; words; words = pfa_next_word(words)) {
        size_t length = length_if_first(text, words);
        if (length != 0 && text[length] == '\0')
            return true;
    }
    return false;
}

bool pfa_contains_any(const char *text, const char *words)
{
    size_t length = text ? strlen(text) : 0;
    for (; length != 0 && words; words = pfa_next_word(words)) {
        if (memmem(text, length, words, (size_t)(strchrnul(words, '|') - words)))
            return true;
    }
    return false;
}
