/* Leaks the shape that it is given the name of, beside memory that it keeps, and exits. Without a
 * name it lists them. It also builds with -fsanitize=leak. */
#include "subject.h"

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <thread>
#include <unordered_map>
#include <vector>

static node *kept;
static std::vector<std::vector<int>> *kept_vectors;

static node *new_tree(int depth)
{
    node *tree = new_node(32);
    if (depth > 1)
        *tree = { new_tree(depth - 1), new_tree(depth - 1) };
    return tree;
}

static NOT_INLINED void leak_singles()
{
    for (int i = 0; i < 5000; i++) {
        new_node(100);
        node *neighbour = new_node(100);
        neighbour->next = kept;
        kept = neighbour;
    }
}

static NOT_INLINED void leak_lists()
{
    for (int i = 0; i < 200; i++)
        ESCAPE(new_list(50, 64));
}

static NOT_INLINED void leak_rings()
{
    for (int i = 0; i < 200; i++) {
        node *ring = new_list(3, 48);
        ring->next->next->next = ring;
        ring->next->other = new_node(1024);
        ESCAPE(ring);
    }
}

static void leak_long_list()
{
    ESCAPE(new_list(300000, 16));
}

static void leak_trees()
{
    for (int i = 0; i < 20; i++)
        ESCAPE(new_tree(9));
}

static void leak_every_size()
{
    size_t lost = 0;
    for (size_t size = 16; size < 40 << 20; lost += size, size += size / 8 + 1)
        ESCAPE(malloc(size));
    printf("%zu\n", lost);
}

static void leak_resized()
{
    for (size_t i = 0; i < 300; i++) {
        ESCAPE(realloc(new_node(40), 100 + i * 700));
        ESCAPE(aligned_alloc(256, 512));
        ESCAPE(strdup("a string"));
    }
}

/* The freed table still holds the pointers. */
static void leak_through_free()
{
    for (int i = 0; i < 100; i++) {
        node **table = static_cast<node **>(malloc(100 * sizeof(node *)));
        for (int j = 0; j < 100; j++)
            table[j] = new_node(200);
        ESCAPE(table);
        free(table);
    }
}

static void leak_in_threads()
{
    for (int i = 0; i < 8; i++)
        std::thread(leak_lists).join();
}

static void leak_shared_pointers()
{
    struct peer {
        std::shared_ptr<peer> other;
        std::string name = std::string(100, 'x');
    };
    for (int i = 0; i < 2000; i++) {
        auto a = std::make_shared<peer>(), b = std::make_shared<peer>();
        a->other = b;
        b->other = a;
    }
}

static void leak_containers()
{
    kept_vectors = new std::vector<std::vector<int>>;
    for (int i = 0; i < 200; i++) {
        auto *ordered = new std::map<int, std::string>;
        auto *hashed = new std::unordered_map<std::string, std::vector<int>>;
        for (int j = 0; j < 30; j++) {
            (*ordered)[j] = std::string(50, 'x');
            (*hashed)[std::to_string(j)].resize(25);
        }
        kept_vectors->emplace_back(25);
        ESCAPE(ordered);
        ESCAPE(hashed);
    }
}

static void leak_nothing()
{
    kept = new_list(1000, 80);
}

/* The list is in a register that calls preserve, or in the frame. */
static void hold_during_exit()
{
    void (*volatile leave)(int) = exit;
    node *list = new_list(100, 64);
    leave(0);
    ESCAPE(list);
}

int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        void (*leak)();
    } shapes[] = { { "singles", leak_singles },       { "lists", leak_lists },
                   { "rings", leak_rings },           { "long_list", leak_long_list },
                   { "trees", leak_trees },           { "every_size", leak_every_size },
                   { "resized", leak_resized },       { "through_free", leak_through_free },
                   { "threads", leak_in_threads },    { "shared_pointers", leak_shared_pointers },
                   { "containers", leak_containers }, { "nothing", leak_nothing },
                   { "exit", hold_during_exit } };
    for (const auto &shape : shapes) {
        if (count == 1)
            puts(shape.name);
        else if (strcmp(arguments[1], shape.name) == 0)
            shape.leak();
    }
    return count > 2 ? atoi(arguments[2]) : 0;
}
