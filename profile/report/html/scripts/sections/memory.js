// Where the resident memory is: its parts, the program's own mappings, and pinned slabs.

/** @type {[keyof Memory, string, string][]} */
const MEMORY_PARTS = [
    ['live', 'Live', 'requested by the program'],
    ['rounding', 'Rounding', 'up to size classes'],
    ['slab_free', 'Free in slabs', 'free chunks in slabs that are in use'],
    ['cached', 'Cached', 'empty, kept for reuse, soon returned'],
    ['metadata', 'Metadata', 'of the allocator and the profiler'],
];
/** @type {typeof MEMORY_PARTS} */
const OUTSIDE_WHOLE = [['outside', 'Outside', 'code, stacks and the program’s own mappings']];
/** @type {typeof MEMORY_PARTS} */
const OUTSIDE_PARTS = [
    ['files', 'Code and files', 'mapped from disk'],
    ['stacks', 'Stacks', 'of threads'],
    ['shared', 'Shared', 'with other processes'],
    ['anonymous', 'Anonymous', 'mapped, but not by malloc'],
];

/** @param {Memory} memory */
function showBreakdown(memory) {
    const isSplit = OUTSIDE_PARTS.some(([part]) => memory[part] > 0);
    const parts = [...MEMORY_PARTS, ...(isSplit ? OUTSIDE_PARTS : OUTSIDE_WHOLE)];
    parts.forEach(([part, title, meaning], index) => {
        const colour = `var(--memory-${index})`;
        const size = formatBytes(memory[part]);
        if (memory[part] > 0) {
            const style =
                `flex-grow: ${memory[part] / memory.resident * 100}; background: ${colour}`;
            byId('memory-bar').append(element('span', {style, title: `${title}: ${size}`}));
        }
        byId('memory-parts')
            .append(element(
                'div', {}, element('dt', {}, swatch(colour), title),
                element(
                    'dd', {}, element('strong', {}, size), ' ',
                    muted(formatShare(memory[part], memory.resident))),
                element('dd', {class: 'muted'}, meaning)));
    });
    const untouched = `; another ${formatBytes(memory.untouched)} of live chunks is not resident`;
    byId('memory-total').textContent =
        `${formatBytes(memory.resident)} in all${memory.untouched > 0 ? untouched : ''}`;
}

/** @param {Snapshot} snapshot */
function showMappingSites({mapping_sites, process, memory_at_mark}) {
    /**
     * @type {(title: string, field: 'resident' | 'mapped' | 'count' | 'resident_change', format?:
     *     typeof formatBytes) => Column<MappingSite>}
     */
    const column = (title, field, format) => exactColumn(title, (site) => site[field], format);
    /** @type {Column<MappingSite>[]} */
    const columns = [
        SITE_COLUMN,
        ...(process.is_from_core ? [] : [column('Resident', 'resident')]),
        ...(memory_at_mark ? [column('Growth', 'resident_change', formatChange)] : []),
        column('Mapped', 'mapped'),
        minor(column('Mappings', 'count', formatCount)),
    ];
    const table = new Table({
        label: 'Sites that mapped memory',
        rows: mapping_sites,
        columns,
        sortBy: 1,
        pageSize: SHARES_SHOWN,
        details: ({stack}) => detailPanel(stackBlock('Call stack', stack)),
        whenEmpty: '',
    });
    byId('mappings').append(table.element);
    byId('mappings').hidden = mapping_sites.length === 0;
}

/** @param {Snapshot} snapshot */
function showMemory(snapshot) {
    const {memory, sites, total, process} = snapshot;
    if (process.is_from_core)
        byId('memory-bar').replaceWith(emptyNote('A core cannot tell which memory was resident.'));
    else
        showBreakdown(memory);
    showMappingSites(snapshot);
    const table = new Table({
        label: 'Sites that pin slabs',
        rows: sites.filter((site) => site.usage.pinned.bytes > 0),
        columns: [
            SITE_COLUMN,
            bytesColumn('Free bytes pinned', 'pinned', total),
            minor(countColumn('Survivors', 'pinned')),
            minor(bytesColumn('Live', 'live')),
        ],
        sortBy: 1,
        pageSize: SHARES_SHOWN,
        details: (site) => siteDetails(site, snapshot, 'live'),
        whenEmpty: 'No recorded allocation pins a mostly empty slab.',
    });
    byId('pinning').append(table.element);
    byId('pinning').hidden = process.is_from_core && table.rows.length === 0;
}
