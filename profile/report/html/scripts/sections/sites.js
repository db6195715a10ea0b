// The table of sites, narrowed by a filter or to one box of the flame graph.

/** @type {Column<Site>} */
const SITE_COLUMN = {
    title: 'Site',
    isText: true,
    key: siteKey,
    cell: siteLabel
};

class SiteList {
    /** @param {Snapshot} snapshot */
    constructor(snapshot) {
        this.snapshot = snapshot;
        this.scope = snapshot.sites;
        this.filterBox = byIdOfKind('sites-filter', HTMLInputElement);
        /** @type {Column<Site>[]} */
        this.columns = [
            SITE_COLUMN,
            ...usageColumns(snapshot),
            plainColumn(
                'Lifetime', 'Mean, of what was freed', (usage) => usage.meanLifetime,
                formatSeconds),
            plainColumn('Age', 'Mean, of what is live', (usage) => usage.meanAge, formatSeconds),
        ];
        this.table = new Table({
            label: 'Sites',
            rows: snapshot.sites,
            columns: this.columns,
            sortBy: firstSortColumn(snapshot),
            details: (site) => siteDetails(site, snapshot.process),
            whenEmpty: snapshot.sites.length > 0 ? 'No site matches.' :
                                                   'No allocation was recorded.',
        });
        byId('sites').append(this.table.element);
        this.filterBox.addEventListener('input', () => this.refresh());
        byId('sites-scope').addEventListener('click', () => this.narrowTo('', snapshot.sites));
    }

    /** @param {string} name @param {Site[]} sites @param {Measure} [measure] To sort by. */
    narrowTo(name, sites, measure) {
        this.scope = sites;
        this.filterBox.value = '';
        byId('sites-scope').hidden = sites === this.snapshot.sites;
        byId('sites-scope-name').textContent = name;
        const column = measure && this.columns.find((each) => each.measure === measure);
        if (column)
            this.table.sortBy(column, false);
        this.refresh();
        this.filterBox.focus({preventScroll: true});
        byId('sites').scrollIntoView();
    }

    refresh() {
        const matches = parseSearch(this.filterBox.value);
        if (!matches) {
            this.table.setRows(this.scope);
            return;
        }
        const found = new Set(this.snapshot.frames.filter(
            (frame) => matches(frame.routine.name) || matches(framePlace(frame, frame.file))));
        this.table.setRows(
            this.scope.filter(({stack}) => stack.frames.some((frame) => found.has(frame))));
    }
}
