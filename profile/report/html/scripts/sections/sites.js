// The table under the flame graph: the sites that its view, zoom and search leave.

/**
 * @param {Line[]} rows
 * @param {Snapshot} snapshot
 * @param {PartMeasure} measure
 * @param {string} title Of the first column.
 * @param {number} [pageSize]
 * @returns {Table<Line>}
 */
function linesTable(rows, snapshot, measure, title, pageSize) {
    /** @type {Column<Line>[]} */
    const columns = [
        {...SITE_COLUMN, title, cell: lineLabel},
        ...usageColumns(snapshot, measure),
        plainColumn(
            'Lifetime', 'Mean, of what was freed', (usage) => usage.mean_lifetime, formatSeconds),
        plainColumn('Age', 'Mean, of what is live', (usage) => usage.mean_age, formatSeconds),
    ];
    const details = (/** @type {Line} */ line) => lineDetails(line, snapshot, measure);
    return new Table(
        {label: `${title}s`, rows, columns, sortBy: 1, pageSize, details, whenEmpty: ''});
}

/** @param {Line} line @param {Snapshot} snapshot @param {PartMeasure} measure */
function lineDetails({sites, usage}, snapshot, measure) {
    if (usage === sites[0].usage)
        return siteDetails(sites[0], snapshot, measure);
    const rows = sites.map(siteAsLine);
    const stacks = linesTable(rows, snapshot, measure, 'Site', SHARES_SHOWN);
    return detailPanel(
        wideBlock('Stacks that reach this line', stacks.element), ...holdersOf(sites, snapshot),
        figuresBlock(usage, snapshot.process));
}

/** @param {Scope} scope */
function describeEmptyScope({snapshot, view, root, search}) {
    if (root.width === 0 || !search)
        return describeEmptyView(snapshot, view);
    return `No match ${search.sites.length > 0 ? 'under this zoom' : `in ${view.title}`}.`;
}

class SiteList {
    /** @param {Snapshot} snapshot */
    constructor(snapshot) {
        this.snapshot = snapshot;
        /**
         * @type {Map<string, Table<Line>>} One for each view and ranking, which keeps its order.
         */
        this.tables = new Map();
    }

    /** @param {Scope} scope */
    show(scope) {
        const {sites, view, state, measure} = scope;
        byId('sites-title').textContent = scope.isOfHolders ? 'Holders' : `Sites: ${view.title}`;
        if (scope.isOfHolders) {
            showText('sites-total', '');
            byId('sites-table').replaceChildren(listHolders(scope));
            return;
        }
        const isByLine = state.by === 'line';
        const key = `${view.name} ${state.by}`;
        const table = this.tables.get(key) ||
            linesTable([], this.snapshot, measure, isByLine ? 'Line' : 'Site');
        this.tables.set(key, table);
        table.setRows(
            isByLine ? linesOf(this.snapshot.lines, measure, scope.isChosen()) :
                       sites.map(siteAsLine));
        table.note.textContent = describeEmptyScope(scope);
        const cycles = this.snapshot.scan ? cycleTables(this.snapshot.scan, view) : [];
        byId('sites-table').replaceChildren(...cycles, table.element);

        const sum = scope.sumOf(sites);
        const size = formatEstimate(sum, measure === 'change' ? formatChange : formatBytes);
        const lines = isByLine ? ` on ${countOf(table.rows.length, 'line')}` : '';
        const total = `${size} ${view.noun} in ${countOf(sites.length, 'site')}${lines}`;
        showText('sites-total', sites.length > 0 ? total : '');
    }
}
