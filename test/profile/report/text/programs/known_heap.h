/* A multi-threaded C++ workload whose every figure is known. known_answers.cc checks them. */
#pragma once

#include "profalloc.h"

#include <cstdlib>
#include <ctime>
#include <pthread.h>
#include <semaphore.h>
#include <thread>
#include <unistd.h>
#include <vector>

#define SITE [[gnu::noinline]] static

constexpr size_t kib = 1024, mib = kib * kib, peak_block = 64 * mib;
constexpr double pause_seconds = 0.05;

struct Node {
    char bytes[48];
};

/* The compiler cannot see through this, so it drops no allocation and unrolls no loop. */
template <typename Value> static inline Value opaque(Value value)
{
    __asm__ volatile("" : "+r"(value) : : "memory");
    return value;
}

static void *blocks[100000];

static void release(size_t first, size_t end)
{
    for (size_t i = first; i < end; i++)
        free(blocks[i]);
}

/* Inlined, so that frame #0 is this and frame #1 is the function that names the site. */
[[gnu::always_inline]] static inline void fill(size_t count, size_t size, size_t size_step = 0)
{
    for (size_t i = 0; i < opaque(count); i++)
        blocks[i] = opaque(malloc(size + i * size_step));
}

SITE void leak_records()
{
    fill(10, 100, 100);
    release(0, 1);
    release(9, 10);
}

/* Leaks a block at each of these bucket ends, and frees one that is a byte larger. */
constexpr size_t straddled_ends[] = { kib,       8 * kib,   32 * kib,  128 * kib,
                                      256 * kib, 512 * kib, 1000 * kib };

SITE void straddle_buckets()
{
    for (size_t i = 0; i < opaque(std::size(straddled_ends)); i++) {
        fill(2, straddled_ends[i], 1);
        release(1, 2);
    }
}

SITE void reach_peak()
{
    fill(1, peak_block);
    release(0, 1);
}

SITE void tie_peak()
{
    fill(2, peak_block / 2);
    release(0, 2);
}

SITE void miss_peak()
{
    fill(1, peak_block - 1);
    release(0, 1);
}

SITE void fill_cache()
{
    fill(10, 300);
}

SITE void grow()
{
    fill(20, 500);
    release(0, 5);
}

SITE void make_temporaries()
{
    for (int i = 0; i < opaque(200000); i++)
        delete opaque(new Node);
}

SITE void hold_a_while()
{
    fill(3, 900);
    usleep(static_cast<useconds_t>(pause_seconds * 1e6));
    release(0, 3);
}

SITE void make_typed()
{
    PROFALLOC_SCOPED_TAG("parser");
    for (size_t i = 0; i < opaque<size_t>(100); i++)
        blocks[i] = PROFALLOC_NEW(Node);
    release(0, 40);
    {
        PROFALLOC_SCOPED_TAG("request");
        fill(7, 1000);
    }
    fill(30, 70);
}

SITE void build_index()
{
    static std::vector<int> index;
    index.reserve(opaque<size_t>(3000));
    opaque(index.data());
}

SITE void scatter()
{
    for (size_t i = 0; i < opaque(std::size(blocks)); i++)
        blocks[i] = opaque(new char[200]());
    for (size_t i = 0; i < std::size(blocks); i++) {
        if (i % 1000 != 0)
            delete[] static_cast<char *>(blocks[i]);
    }
}

static sem_t has_worked;
static char *worker_block;

SITE void work(int count, bool keeps_running)
{
    for (int i = 0; i < opaque(count); i++) {
        PROFALLOC_SCOPED_TAG("job");
        char *block = opaque(new char[2000]);
        if (keeps_running)
            worker_block = block;
    }
    pthread_setname_np(pthread_self(), keeps_running ? "writer" : "reader");
    sem_post(&has_worked);
    while (opaque(keeps_running))
        pause();
}

/* T1 starts T2, which ends, and T3, which goes on. Both allocate at one site, at the same time. */
SITE void manage()
{
    pthread_setname_np(pthread_self(), "manager");
    std::thread reader(work, 30, false), writer(work, 50, true);
    sem_wait(&has_worked);
    sem_wait(&has_worked);
    reader.join();
    writer.detach();
}

SITE void start_manager()
{
    sem_init(&has_worked, 0, 0);
    std::thread(manage).join();
}
