/* Copies the guards' status and their faults. A record is whole before the table counts it, and
 * then only its own count changes, so one reading does. */
#include "profile/inspect/census/steps.h"

/* A later release may keep more than this one does. */
enum { MOST_FAULTS_READ = 16 * MOST_FAULTS };

/* So that damage never reads as a process without faults. */
static void note_lost_fault(struct census *census)
{
    note_damage(census);
    census->unrecorded_faults++;
}

static void want_stacks(struct census *census, const struct fault_event *event)
{
    pfa_map_put(&census->arena, &census->wanted_stacks, event->stack_id, census);
    pfa_map_put(&census->arena, &census->wanted_stacks, event->creation_stack_id, census);
}

static void read_fault(struct census *census, uint64_t address)
{
    struct fault_record *record = ARENA_NEW(&census->arena, struct fault_record, 1);
    if (!record)
        return;
    if (!READ_RECORD(census->target, FACT_FAULT, address, record) || record->kind == 0 ||
        record->block >= ADDRESS_LIMIT || record->block_size >= ADDRESS_LIMIT) {
        note_lost_fault(census);
        return;
    }
    want_stacks(census, &record->accessed);
    want_stacks(census, &record->freed);
    want_stacks(census, &record->allocated);
    pfa_list_append(&census->arena, &census->faults, record);
    const struct census_observer *observer = census->observer;
    if (observer && observer->freed_block && record->freed.stack_id != 0 && record->block != 0)
        observer->freed_block(
            (struct address_range){ record->block, record->block + record->block_size },
            observer->context);
}

void pfa_census_read_faults(struct census *census)
{
    struct target *target = census->target;
    struct guard_status *guards = &census->guards;
    struct fault_table table;
    /* The root of a release without guards ends before these pointers. */
    if (described(target, FACT_GUARDS) == 0 || !target->root.guards)
        return;
    if (!READ_RECORD(target, FACT_GUARDS, target->root.guards, guards) ||
        guards->pool_start >= ADDRESS_LIMIT || guards->pool_size >= ADDRESS_LIMIT) {
        note_damage(census);
        *guards = (struct guard_status){ .mode = GUARD_ON };
    }
    if (census->scope == SNAPSHOT_THREADS)
        return;
    if (!READ_RECORD(target, FACT_FAULT_TABLE, target->root.faults, &table) ||
        LOAD(table.count) > MOST_FAULTS_READ) {
        note_lost_fault(census);
        return;
    }
    census->unrecorded_faults = LESSER(LOAD(table.unrecorded), INT64_MAX);
    /* Read again after the count, since they may be made only for the first fault. */
    uint64_t records;
    pfa_read_field(target, (uintptr_t)target->root.faults, FACT_FAULT_TABLE_RECORDS, &records);
    for (size_t i = 0; i < LOAD(table.count); i++)
        read_fault(census, records + i * described(target, FACT_FAULT));
}
