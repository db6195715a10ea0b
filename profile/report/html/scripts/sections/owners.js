// The tables of types and of threads.

/** @param {Snapshot} snapshot @param {PartMeasure} measure */
function showTypes(snapshot, measure) {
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
    const table = new Table({
        label: 'Types',
        rows: snapshot.types,
        columns,
        sortBy: 1,
        details: (type) => detailPanel(
            figuresBlock(type.usage, snapshot.process),
            ownSitesBlock(snapshot, measure, (part) => part.type === type)),
        whenEmpty: 'No allocation was recorded.',
    });
    byId('types-table').replaceChildren(table.element);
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

/** @param {Thread} thread @param {Snapshot} snapshot @param {PartMeasure} measure */
function threadDetails(thread, snapshot, measure) {
    const panel = detailPanel(
        figuresBlock(thread.usage, snapshot.process),
        ownSitesBlock(snapshot, measure, (part) => part.thread === thread));
    if (thread.createdAt)
        panel.append(stackBlock(`Created by ${thread.parentName} here`, thread.createdAt));
    return panel;
}

/** @param {Snapshot} snapshot @param {PartMeasure} measure */
function showThreads(snapshot, measure) {
    /** @type {Column<Thread>[]} */
    const columns = [
        {
            title: 'Thread',
            isText: true,
            key: ({number}) => number < 0 ? Infinity : number,
            cell: threadLabel
        },
        ...usageColumns(snapshot, measure),
    ];
    const table = new Table({
        label: 'Threads',
        rows: snapshot.threads,
        columns,
        sortBy: 1,
        details: (thread) => threadDetails(thread, snapshot, measure),
        whenEmpty: 'No thread was recorded.',
    });
    byId('threads-table').replaceChildren(table.element);
}
