// The tables of types and of threads.

/** @param {Snapshot} snapshot */
function showTypes(snapshot) {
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
        ...usageColumns(snapshot),
        plainColumn('Average size', 'Of all allocations', average, formatBytes),
    ];
    const table = new Table({
        label: 'Types',
        rows: snapshot.types,
        columns,
        sortBy: firstSortColumn(snapshot),
        total: {name: 'Total', isNamed: false, usage: snapshot.total},
        details: (type) => detailPanel(
            figuresBlock(type.usage, snapshot.process),
            ownSitesBlock(snapshot.sites, (part) => part.type === type)),
        whenEmpty: 'No allocation was recorded.',
    });
    byId('types').append(table.element);
}

/** @param {Thread} thread */
function threadLabel(thread) {
    const facts = [thread.hasEnded || thread.number === THREAD_OTHERS ? 'ended' : 'running'];
    if (thread.number >= 0)
        facts.push(
            `id ${thread.systemId}`,
            thread.number === 0 ? 'main thread' : `created by ${thread.parentName}`);
    const label = nameLabel(thread);
    label.append(element('small', {}, facts.join(' · ')));
    return label;
}

/** @param {Thread} thread @param {Snapshot} snapshot */
function threadDetails(thread, {sites, process}) {
    const panel = detailPanel(
        figuresBlock(thread.usage, process),
        ownSitesBlock(sites, (part) => part.thread === thread));
    if (thread.createdAt)
        panel.append(stackBlock(`Created by ${thread.parentName} here`, thread.createdAt));
    return panel;
}

/** @param {Snapshot} snapshot */
function showThreads(snapshot) {
    /** @type {Column<Thread>[]} */
    const columns = [
        {
            title: 'Thread',
            isText: true,
            key: ({number}) => number < 0 ? Infinity : number,
            cell: threadLabel
        },
        ...usageColumns(snapshot),
    ];
    const table = new Table({
        label: 'Threads',
        rows: snapshot.threads,
        columns,
        sortBy: firstSortColumn(snapshot),
        details: (thread) => threadDetails(thread, snapshot),
        whenEmpty: 'No thread was recorded.',
    });
    byId('threads').append(table.element);
}
