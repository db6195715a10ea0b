// The tables of types and of threads.

/** @param {Scope} scope */
function showTypes({snapshot, measure, search}) {
    /** @type {(usage: Usage) => number} */
    const average = ({allocated}) => allocated.count > 0 ? allocated.bytes / allocated.count : 0;
    /** @type {Column<Type>[]} */
    const columns = [
        {
            title: 'Type or tag',
            isText: true,
            key: nameKey,
            cell: (type) =>
                type.isNamed ? nameLabel(type) : element('span', {class: 'label'}, type.name),
        },
        ...usageColumns(snapshot, measure),
        plainColumn('Average size', 'Of all allocations', average, formatBytes),
    ];
    showSearchedTable(
        'types-table', {
            label: 'Types',
            rows: snapshot.types,
            columns,
            sortBy: 1,
            details: (type) => detailPanel(
                figuresBlock(type.usage, snapshot.process),
                ownSitesBlock(snapshot, measure, (part) => part.type === type)),
            whenEmpty: 'No allocation was recorded.',
        },
        search?.types);
}

/** @param {Thread} thread */
function threadLabel(thread) {
    const label = nameLabel(thread);
    const facts = [
        thread.has_ended ? 'ended' : 'running', `id ${thread.system_id}`,
        thread.number === 0 ? 'main thread' : `created by ${thread.parent_name}`
    ];
    if (thread.number !== null)
        label.append(element('small', {}, facts.join(' · ')));
    return label;
}

/** @param {Thread} thread @param {Snapshot} snapshot @param {PartMeasure} measure */
function threadDetails(thread, snapshot, measure) {
    const panel = detailPanel(
        figuresBlock(thread.usage, snapshot.process),
        ownSitesBlock(snapshot, measure, (part) => part.thread === thread));
    if (thread.created_at)
        panel.append(stackBlock(`Created by ${thread.parent_name} here`, thread.created_at));
    return panel;
}

/** @param {Scope} scope */
function showThreads({snapshot, measure, search}) {
    /** @type {Column<Thread>[]} */
    const columns = [
        {title: 'Thread', isText: true, key: ({number}) => number ?? Infinity, cell: threadLabel},
        ...usageColumns(snapshot, measure),
    ];
    showSearchedTable(
        'threads-table', {
            label: 'Threads',
            rows: snapshot.threads,
            columns,
            sortBy: 1,
            details: (thread) => threadDetails(thread, snapshot, measure),
            whenEmpty: 'No thread was recorded.',
        },
        search?.threads);
}
