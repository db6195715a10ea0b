// When memory runs out, every form of operator new calls the new_handler until it is removed, then
// throws std::bad_alloc or, in the nothrow forms, returns null.
#include "test/safety/support.h"

#include <new>

namespace
{

constexpr std::align_val_t wide{ 256 };

struct Form {
    bool throws;
    void *(*call)(size_t size);
};

const Form forms[] = {
    { true, [](size_t size) { return operator new(size); } },
    { true, [](size_t size) { return operator new[](size); } },
    { true, [](size_t size) { return operator new(size, wide); } },
    { true, [](size_t size) { return operator new[](size, wide); } },
    { false, [](size_t size) { return operator new(size, std::nothrow); } },
    { false, [](size_t size) { return operator new[](size, std::nothrow); } },
    { false, [](size_t size) { return operator new(size, wide, std::nothrow); } },
    { false, [](size_t size) { return operator new[](size, wide, std::nothrow); } },
};

int handler_calls;
void *reserve;

void give_up_on_third_call()
{
    if (++handler_calls == 3)
        std::set_new_handler(nullptr);
}

void throw_at_once()
{
    ++handler_calls;
    throw std::bad_alloc();
}

void release_reserve()
{
    free(reserve);
    reserve = nullptr;
    std::set_new_handler(nullptr);
}

// Allocates until `form` fails, which it must do in its own way.
void exhaust(const Form &form, size_t size, void **chain)
{
    try {
        while (void *block = form.call(size))
            chain_add(chain, block);
        CHECK(!form.throws);
    } catch (const std::bad_alloc &) {
        CHECK(form.throws);
    }
}

void ask_the_impossible(std::new_handler handler, int expected_calls)
{
    for (const Form &form : forms) {
        void *chain = nullptr;
        handler_calls = 0;
        std::set_new_handler(handler);
        exhaust(form, SIZE_MAX / 8, &chain);
        CHECK(!chain && handler_calls == expected_calls);
    }
}

} // namespace

SCENARIO(without_a_handler)
{
    ask_the_impossible(nullptr, 0);
}

SCENARIO(with_a_handler_that_gives_up)
{
    ask_the_impossible(give_up_on_third_call, 3);
}

SCENARIO(with_a_handler_that_throws)
{
    ask_the_impossible(throw_at_once, 1);
}

SCENARIO(with_a_handler_that_makes_room)
{
    constexpr size_t reserve_size = 32 << 20, block_size = 20000;
    limit_address_space(128 << 20);
    for (const Form &form : forms) {
        void *chain = nullptr;
        reserve = must_malloc(reserve_size);
        exhaust(form, block_size, &chain);
        void *last_without_handler = chain;
        std::set_new_handler(release_reserve);
        exhaust(form, block_size, &chain);
        CHECK(!reserve && chain != last_without_handler);
        chain_free(&chain);
    }
}
