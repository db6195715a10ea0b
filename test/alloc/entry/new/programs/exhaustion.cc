// Checks what each form of new does when memory runs out, and exits with 0 if all is well.
// It is also built as a plugin, and uses only what libstdc++ and libc++ lay out alike.
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <exception>
#include <new>
#include <pthread.h>
#include <sys/resource.h>

namespace
{

volatile std::size_t impossible = SIZE_MAX / 8;
constexpr std::align_val_t wide{ 256 };

struct Form {
    const char *name;
    bool throws;
    void *(*call)(std::size_t);
};

const Form forms[] = {
    { "new", true, [](std::size_t size) { return operator new(size); } },
    { "new[]", true, [](std::size_t size) { return operator new[](size); } },
    { "aligned new", true, [](std::size_t size) { return operator new(size, wide); } },
    { "aligned new[]", true, [](std::size_t size) { return operator new[](size, wide); } },
    { "nothrow new", false, [](std::size_t size) { return operator new(size, std::nothrow); } },
    { "nothrow new[]", false, [](std::size_t size) { return operator new[](size, std::nothrow); } },
    { "aligned nothrow new", false,
      [](std::size_t size) { return operator new(size, wide, std::nothrow); } },
    { "aligned nothrow new[]", false,
      [](std::size_t size) { return operator new[](size, wide, std::nothrow); } },
};

const Form *form;
int handler_calls;
int destroyed;

void expect(bool holds, const char *what)
{
    if (holds)
        return;
    std::fprintf(stderr, "%s: expected %s\n", form->name, what);
    std::exit(1);
}

struct Counted {
    ~Counted()
    {
        destroyed++;
    }
};

struct Refusal : std::bad_alloc {
    Counted member;
};

void give_up_on_third_call()
{
    if (++handler_calls == 3)
        std::set_new_handler(nullptr);
}

void refuse()
{
    Counted local;
    handler_calls++;
    throw Refusal();
}

void refuse_after_a_nested_refusal()
{
    std::set_new_handler(refuse);
    expect(!operator new(impossible, std::nothrow), "null within the handler");
    refuse();
}

void expect_failure(std::new_handler handler, int calls, int destructions)
{
    bool threw = false;
    handler_calls = destroyed = 0;
    std::set_new_handler(handler);
    try {
        expect(!form->call(impossible), "no memory");
    } catch (const std::bad_alloc &error) {
        threw = std::strcmp(error.what(), "std::bad_alloc") == 0;
    }
    expect(threw == form->throws, form->throws ? "bad_alloc" : "no exception");
    expect(handler_calls == calls, "another number of calls to the handler");
    expect(destroyed == destructions, "the handler's locals and its exception to be destroyed");
    expect(std::uncaught_exceptions() == 0, "no exception to remain in flight");
}

rlimit usual_limit;

void lift_limit()
{
    handler_calls++;
    setrlimit(RLIMIT_AS, &usual_limit);
}

void expect_recovery()
{
    const std::size_t more_than_is_mapped = std::size_t{ 1 } << 28;
    getrlimit(RLIMIT_AS, &usual_limit);
    rlimit limit = { 0, usual_limit.rlim_max };
    handler_calls = 0;
    std::set_new_handler(lift_limit);
    setrlimit(RLIMIT_AS, &limit);
    expect(form->call(more_than_is_mapped) && handler_calls == 1, "memory after one handler call");
}

void expect_thread_exit_to_pass()
{
    pthread_t thread;
    void *result = nullptr;
    destroyed = 0;
    std::set_new_handler([] { pthread_exit(&destroyed); });
    auto allocate = [](void *) {
        Counted local;
        return form->call(impossible);
    };
    expect(pthread_create(&thread, nullptr, allocate, nullptr) == 0, "a thread");
    pthread_join(thread, &result);
    expect(result == &destroyed && destroyed == 1, "the thread to unwind and exit");
}

} // namespace

int main(int count, char **arguments) // NOLINT(bugprone-exception-escape): that fails the test
{
    const char *mode = count > 1 ? arguments[1] : "";
    for (const Form &each : forms) {
        form = &each;
        if (std::strcmp(mode, "recover") == 0) {
            expect_recovery();
        } else if (std::strcmp(mode, "exit-thread") == 0) {
            // The nothrow forms are noexcept, so their callers have no cleanups to run.
            if (form->throws)
                expect_thread_exit_to_pass();
        } else {
            expect_failure(nullptr, 0, 0);
            expect_failure(give_up_on_third_call, 3, 0);
            expect_failure(refuse, 1, 2);
            expect_failure(refuse_after_a_nested_refusal, 2, 4);
        }
    }
    return 0;
}
