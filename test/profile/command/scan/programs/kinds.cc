/* Fills each stretch of the heap with objects of another class, and waits to be scanned. */
#include "subject.h"

template <int Number> struct Kind {
    virtual ~Kind() = default;
    Kind *next = nullptr;
    char text[1000] = {};
};

template <int Number> static Kind<Number> *volatile objects;

template <int Number> static NOT_INLINED void fill()
{
    for (int i = 0; i < 1000 + Number; i++) {
        auto *object = new Kind<Number>;
        object->next = objects<Number>;
        objects<Number> = object;
    }
}

int main()
{
    fill<0>();
    fill<1>();
    fill<2>();
    fill<3>();
    fill<4>();
    wipe_stale_pointers();
    await_scan();
}
