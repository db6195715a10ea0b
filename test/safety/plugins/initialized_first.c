/* Linked with -z initfirst. The loader grants that to one library only, the last that asks, so
 * beside this one profalloc's constructor runs after the program's early code. */
extern const int takes_first_place;
const int takes_first_place = 1;
