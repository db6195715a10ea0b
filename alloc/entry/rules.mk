$(call objects,alloc/entry/malloc.c): private LIBRARY_FLAGS += -include alloc/entry/wrappable.h
