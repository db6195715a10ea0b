// The tables of the Holders view: what each holder retains, who allocated it, and one way to it.

// In the order of their colours.
const ROOT_KINDS = ['global', 'stack', 'thread_local', 'mapping', 'shared'];

/** @type {Map<string, string>} */
const HOLDER_KINDS = new Map([
    ['global', 'global variable'],
    ['stack', 'thread’s stack'],
    ['thread_local', 'thread-local'],
    ['shared', 'shared by several roots'],
    ['field', 'field'],
    ['site', 'chunks of one site'],
    ['type', 'chunks of one type'],
    ['vtable', 'objects of one class'],
    ['size', 'chunks of one size'],
    ['others', 'too small to list'],
]);

/** @param {Holder} holder */
function holderKind({kind}) {
    return HOLDER_KINDS.get(kind) || kind;
}

/**
 * The name of a colour in theme.css, by the kind of root.
 * @param {Holder} holder
 */
function holderColour(holder) {
    const rank = ROOT_KINDS.indexOf((holder.root || holder).kind);
    return `module-${rank < 0 ? MODULE_COLOURS - 1 : rank}`;
}

/** @param {Holder} holder */
function chainList(holder) {
    const steps = holder.chain.map(
        ({offset, address, size, name, field}) => element(
            'li', {}, muted(`${field || `+${offset}`} → `), element('code', {}, name || 'a chunk'),
            ' ', muted(`${formatBytes(size)} at ${address}`)));
    const root =
        element('li', {class: 'origin'}, element('code', {}, (holder.root || holder).name));
    return element('ol', {class: 'stack chain', tabindex: 0}, root, ...steps);
}

/** @param {Holder} holder @param {Snapshot} snapshot */
function holderSitesTable({shares}, snapshot) {
    const held = (/** @type {Site[]} */ sites) =>
        sumOfAmounts(sites.map((site) => shares.get(site) || NOTHING));
    /** @type {Column<Site>[]} */
    const columns = [
        SITE_COLUMN, summedColumn('Held', held),
        minor(summedColumn('Count', held, countCell, 'count'))
    ];
    const table = new Table({
        label: 'Sites of the holder',
        rows: [...shares.keys()],
        columns,
        sortBy: 1,
        pageSize: SHARES_SHOWN,
        details: (site) => siteDetails(site, snapshot, 'live'),
        whenEmpty: 'None of its chunks was sampled.',
    });
    return table.element;
}

/** @param {Holder} holder @param {Scope} scope @returns {HTMLElement} */
function holderDetails(holder, scope) {
    const panel =
        detailPanel(wideBlock('Sites that allocated it', holderSitesTable(holder, scope.snapshot)));
    if (holder.holders.length > 0)
        panel.append(wideBlock('Holders within it', holdersTable(holder.holders, scope)));
    const path =
        holder.path ? [element('p', {class: 'path'}, element('code', {}, holder.path))] : [];
    if (holder.chain.length > 0)
        panel.append(wideBlock('One chain of pointers', ...path, chainList(holder)));
    return panel;
}

/** @param {Holder} holder */
function holderLabel(holder) {
    const label = nameLabel(holder);
    const place = holder.root ? `, under ${holder.root.name}` : '';
    label.append(element('small', {}, (holder.type || holderKind(holder)) + place));
    return label;
}

/**
 * The roots that hold the memory of some sites. Nothing without a scan.
 * @param {Site[]} sites
 * @param {Snapshot} snapshot
 */
function heldByBlocks(sites, {scan}) {
    /** @type {(holders: Holder[]) => Amount} */
    const held = (holders) => sumOfAmounts(
        holders.flatMap(({shares}) => sites.flatMap((site) => shares.get(site) || [])));
    const rows = scan ? scan.holders.filter((holder) => held([holder]).count > 0) : [];
    /** @type {Column<Holder>[]} */
    const columns = [
        {title: 'Holder', isText: true, key: nameKey, cell: holderLabel},
        summedColumn('Held', held),
    ];
    const table = new Table(
        {label: 'Held by', rows, columns, sortBy: 1, pageSize: SHARES_SHOWN, whenEmpty: ''});
    return rows.length > 0 ? [wideBlock('Held by', table.element)] : [];
}

/** @param {Holder[]} holders @param {Scope} scope */
function holdersTable(holders, scope) {
    /** @type {Column<Holder>[]} */
    const columns = [
        {title: 'Holder', isText: true, key: nameKey, cell: holderLabel},
        exactColumn(
            'Retained', ({bytes}) => bytes,
            (bytes) => withBar(bytesCell({...NOTHING, bytes}), bytes, scope.root.width)),
        minor(exactColumn('Chunks', ({chunks}) => chunks, formatCount)),
    ];
    const table = new Table({
        label: 'Holders',
        rows: holders,
        columns,
        sortBy: 1,
        details: (holder) => holderDetails(holder, scope),
        whenEmpty: describeEmptyScope(scope),
    });
    return table.element;
}

/**
 * What goes above the sites in the view of leaks.
 * @param {ReturnType<typeof readScan>} scan
 * @param {View} view
 */
function cycleTables(scan, view) {
    if (scan.cycles.length === 0 || view.measure !== 'unreachable')
        return [];
    /** @type {Column<Cycle>[]} */
    const columns = [
        {title: 'Cycle of pointers', isText: true, key: nameKey, cell: nameLabel},
        exactColumn('Leaked', ({bytes}) => bytes),
        minor(exactColumn('Cycles', ({count}) => count, formatCount)),
    ];
    return [
        new Table({label: 'Cycles', rows: scan.cycles, columns, sortBy: 1, whenEmpty: ''}).element
    ];
}

/**
 * The holder that is zoomed to, or else the outermost below it that match the search.
 * @param {Scope} scope
 */
function listHolders(scope) {
    const {zoom, search} = scope;
    /** @type {(node: CallNode) => boolean} */
    const isWanted = (node) => !search || search.isAtOrUnderMatch(node);
    /** @type {(node: CallNode) => Holder[]} */
    const outermost = (node) => node.routine.holder && isWanted(node) ?
        [node.routine.holder] :
        node.children.flatMap(outermost);
    if (zoom.routine.holder && isWanted(zoom))
        return holderDetails(zoom.routine.holder, scope);
    return holdersTable(outermost(zoom), scope);
}
