// Where the resident memory is, and the sites whose few survivors pin mostly empty slabs.

/** @type {[keyof Memory, string, string][]} */
const MEMORY_PARTS = [
    ['live', 'Live', 'requested by the program'],
    ['rounding', 'Rounding', 'up to size classes'],
    ['slabFree', 'Free in slabs', 'free chunks in slabs that are in use'],
    ['cached', 'Cached', 'empty, kept for reuse, soon returned'],
    ['metadata', 'Metadata', 'of the allocator and the profiler'],
    ['outside', 'Outside', 'code, stacks and the program’s own mappings'],
];

/** @param {Memory} memory */
function showBreakdown(memory) {
    MEMORY_PARTS.forEach(([part, title, meaning], index) => {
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
function showMemory({memory, sites, total, process}) {
    showBreakdown(memory);
    const table = new Table({
        label: 'Sites that pin slabs',
        rows: sites.filter((site) => site.usage.pinned.bytes > 0),
        columns: [
            SITE_COLUMN,
            bytesColumn('Free bytes pinned', 'pinned', total),
            countColumn('Survivors', 'pinned'),
            bytesColumn('Live', 'live'),
        ],
        sortBy: 1,
        pageSize: 8,
        details: (site) => siteDetails(site, process),
        whenEmpty: 'No recorded allocation pins a mostly empty slab.',
    });
    byId('pinning').append(table.element);
}
