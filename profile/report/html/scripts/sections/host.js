// What the host says: whether the process has ended, its cgroup's limit, and the other processes.

/** @param {any} data */
function readHost(data) {
    const ending = {has_ended: false, was_killed: false};
    const process = {
        ...zeros('process_id', 'resident', 'live', 'resident_change', 'live_change'),
        ...ending,
        program: '',
    };
    return {
        ...readMembers(
            {...zeros('cgroup_limit', 'cgroup_used'), ...ending, are_descendants: false}, data),
        processes: readList(data.processes, (row) => readMembers(process, row)),
    };
}

/** @typedef {ReturnType<typeof readHost>['processes'][number]} HostProcess */

/**
 * A page that is served can ask its server for one process.
 * @param {HostProcess} process
 * @param {boolean} isServed
 */
function processLabel({process_id, program, has_ended, was_killed}, isServed) {
    const id = `process ${process_id}`;
    const state = was_killed ? ' · killed for memory' : has_ended ? ' · ended' : '';
    const label = nameLabel({name: program});
    label.append(element(
        'small', {}, isServed ? element('a', {href: `?pid=${process_id}`}, id) : id, state));
    return label;
}

/** @param {Snapshot} snapshot */
function showProcesses({host}) {
    if (!host || host.processes.length === 0)
        return;
    const isServed = location.protocol.startsWith('http') && !host.are_descendants;
    const hasGrowth = host.processes.some((row) => row.live_change || row.resident_change);
    /** @type {Column<HostProcess>[]} */
    const columns = [
        {
            title: 'Program',
            isText: true,
            key: ({program}) => program,
            cell: (row) => processLabel(row, isServed)
        },
        exactColumn('Heap', (row) => row.live),
        ...hasGrowth ?
            [minor(exactColumn(
                'Growth', (/** @type {HostProcess} */ row) => row.live_change, formatChange))] :
            [],
        exactColumn('RSS', (row) => row.resident),
        ...hasGrowth ? [minor(exactColumn(
                           'RSS growth', (/** @type {HostProcess} */ row) => row.resident_change,
                           formatChange))] :
                       [],
    ];
    const label =
        host.are_descendants ? 'Its descendants, which these figures leave out' : 'Processes';
    const table = new Table(
        {label, rows: host.processes, columns, sortBy: 1, pageSize: SHARES_SHOWN, whenEmpty: ''});
    byId('processes').append(element('h2', {}, label), table.element);
    byId('processes').hidden = false;
}
