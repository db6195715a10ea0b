/* Linked with -z initfirst. The loader grants that to one library only, the last that asks, so
 * beside this one profalloc's constructor runs after the program's early code. */
extern const int placeholder;
const int placeholder = 1;
