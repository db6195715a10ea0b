/* Allocates from deep within the standard library, below a name that is costly to demangle. */
#include <vector>

namespace shop
{
template <typename T> struct box {
};
template <int depth> struct nest {
    using type = box<typename nest<depth - 1>::type>;
};
template <> struct nest<0> {
    using type = int;
};

static std::vector<char> shelf;

static inline __attribute__((always_inline)) void stock(std::size_t size)
{
    shelf.resize(size);
}

template <typename T> __attribute__((noinline)) void *order(std::size_t size)
{
    stock(size);
    return shelf.data();
}
} // namespace shop

extern "C" void *plugin_allocate(std::size_t size)
{
    void *volatile result = shop::order<shop::nest<100>::type>(size);
    return result;
}
