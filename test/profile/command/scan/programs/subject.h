/* What the programs that get scanned share. */
#pragma once

#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#define NOT_INLINED __attribute__((noinline))
/* Makes the compiler believe that the memory is used. */
#define ESCAPE(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

struct node {
    struct node *next, *other;
};

static inline struct node *new_node(size_t size)
{
    struct node *node = (struct node *)calloc(1, size);
    ESCAPE(node);
    return node;
}

static inline struct node *new_list(size_t count, size_t size)
{
    struct node *head = NULL;
    while (count-- != 0) {
        struct node *node = new_node(size);
        node->next = head;
        head = node;
    }
    return head;
}

/* Overwrites what calls have left below the caller's frame, and in the scratch registers of
 * x86-64. Which of those memset overwrites depends on the processor. */
static NOT_INLINED __attribute__((unused)) void wipe_stale_pointers(void)
{
    char below[16384];
    memset(below, 0, sizeof below);
    ESCAPE(below);
#ifdef __x86_64__
    __asm__ volatile(".irp name, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11\n"
                     "xor %%\\name, %%\\name\n"
                     ".endr" ::
                         : "rax", "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11", "cc");
    __asm__ volatile(".irp number, 0, 1, 2, 3, 4, 5, 6, 7\n"
                     "pxor %%xmm\\number, %%xmm\\number\n"
                     ".endr" ::
                         : "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7");
#endif
}

/* The test scans the process once the file is there. */
static inline void await_scan(void)
{
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    if (creat("ready", S_IRUSR | S_IWUSR) < 0)
        exit(EXIT_FAILURE);
    for (;;)
        pause();
}
