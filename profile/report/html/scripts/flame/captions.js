// The words around the flame graph: a box's figures, the search's result and the legend.

/** @param {Scope} scope @param {CallNode} node */
function describeNode(scope, {sites, width, shrank, routine: {holder}}) {
    const share = formatShare(width, scope.root.width);
    if (holder)
        return `${formatChunks(holder)} retained · ${share}`;
    if (scope.isOfHolders)
        return `${formatBytes(width)} reachable`;
    const sum = scope.sumOf(sites);
    const count = countOf(sites.length, 'site');
    if (scope.measure === 'change') {
        return `${formatEstimate(sum, formatChange)} · grew ${formatBytes(width - shrank)}, ` +
            `shrank ${formatBytes(shrank)} · ${count}`;
    }
    return `${formatEstimate(sum)} ${scope.view.noun} · ${share} · ${formatAllocations(sum)} · ${
        count}`;
}

/** @param {Scope} scope @param {CallNode} node */
function showCaption(scope, node) {
    const {name, file, module, holder} = node.routine;
    const facts = holder ? [holderKind(holder)] : [file, module ? module.name : ''];
    byId('flame-name')
        .replaceChildren(element('code', {}, name), ' ', muted(facts.filter(Boolean).join(' · ')));
    byId('flame-figures').textContent = describeNode(scope, node);
}

/**
 * Says so if the view lacks the box that the state is zoomed to.
 * @param {Scope} scope
 */
function describeLostZoom({wantedPath, zoom, view, root}) {
    if (zoom.depth === wantedPath.length || root.width === 0)
        return '';
    const wanted = ROUTINES_BY_ID.get(wantedPath[wantedPath.length - 1]);
    const cause = wanted ? `${wanted.brief} has nothing in ${view.title}` :
                           'The link zooms to a box that this report lacks';
    return `${cause}, so this shows ${zoom.routine.brief}.`;
}

/**
 * Buttons that lead to the other views in which the search finds something.
 * @param {Snapshot} snapshot
 * @param {TreeSearch} search
 * @param {Store} store
 */
function viewsOfMatches(snapshot, search, store) {
    /** @type {(view: View) => boolean} */
    const hasMatch = (view) =>
        sitesOfView(snapshot, view)
            .some(({usage, stack}) => usage[view.measure].bytes !== 0 && search.isInStack(stack));
    return viewsOf(snapshot).filter(hasMatch).map(
        ({name, title, zoomKey}) =>
            linkButton(title, () => store.change({view: name, [zoomKey]: ''})));
}

/**
 * The same, for the sections below the graph.
 * @param {Snapshot} snapshot
 * @param {TreeSearch} search
 * @param {Store} store
 */
function sectionsOfMatches(snapshot, search, store) {
    const sections = {
        Types: search.types,
        Threads: search.threads,
        Mappings: snapshot.mapping_sites.filter(({stack}) => search.isInStack(stack)),
        Modules:
            modulesWithoutNames(snapshot.frames).filter((each) => search.modules.includes(each)),
    };
    return Object.entries(sections)
        .filter(([, rows]) => rows.length > 0)
        .map(([title]) => linkButton(title, () => store.goTo(title.toLowerCase())));
}

/** @param {Content[]} items */
function withCommas(items) {
    return items.flatMap((item) => [', ', item]).slice(1);
}

/** @param {Scope} scope @param {Store} store @returns {Content[]} */
function describeSearch({snapshot, search, view, root, sites, isOfHolders}, store) {
    if (!search)
        return [];
    const sections = sectionsOfMatches(snapshot, search, store);
    if (search.sites.length === 0) {
        const places = [...viewsOfMatches(snapshot, search, store), ...sections];
        return places.length > 0 ? [`Not in ${view.title}, but in `, ...withCommas(places)] :
                                   ['No match'];
    }
    const {bytes} = sumOfRows(search.sites, view.measure);
    const size = view.measure === 'change' ?
        formatChange(bytes) :
        `${formatBytes(bytes)} (${formatShare(search.width, root.width)})`;
    /** @type {Content[]} */
    const words =
        [isOfHolders ? `${size} retained` : `${size} in ${countOf(search.sites.length, 'site')}`];
    const held =
        root.children.reduce((sum, node) => sum + search.bytesHeldBy(node.routine.holder), 0);
    if (held > 0)
        words.push(`, with ${formatBytes(held)} from the sites that match`);
    if (sites.length < search.sites.length) {
        const text = `${sites.length > 0 ? 'some' : 'all'} outside this zoom`;
        words.push(' · ', linkButton(text, () => store.change({[view.zoomKey]: ''})));
    }
    if (search.undrawn.size > 0) {
        words.push(
            ` · ${formatCount(search.undrawn.size)} in calls that are drawn only in `,
            linkButton('Top down', () => store.change({direction: 'down', zoom: ''})));
    }
    return sections.length > 0 ? [...words, ' · also in ', ...withCommas(sections)] : words;
}

/**
 * Pairs of a colour's name and its meaning.
 * @param {Scope} scope
 * @param {Module[]} colouredModules
 */
function legendEntries({snapshot: {process, modules, scan}, view}, colouredModules) {
    if (scan && view.measure === 'retained')
        return [...new Map(
            scan.holders.map((holder) => [holderColour(holder), holderKind(holder)]))];
    if (view.measure === 'change') {
        const since = process.mark_time > 0 ? 'the mark' : 'the start';
        return [['grew-fill', `grew since ${since}`], ['shrank-fill', 'shrank']];
    }
    const entries = colouredModules.map(({name}, rank) => [`module-${rank}`, name]);
    if (modules.length > entries.length)
        entries.push([`module-${MODULE_COLOURS - 1}`, 'others']);
    return entries;
}

/** @param {Scope} scope @param {Store} store @param {Module[]} colouredModules */
function showGraphNotes(scope, store, colouredModules) {
    const {snapshot, view, root} = scope;
    showText('flame-note', `${explainView(snapshot, view)} ${describeLostZoom(scope)}`.trim());
    showText('flame-empty', root.width === 0 ? describeEmptyView(snapshot, view) : '');
    byId('flame-matches').replaceChildren(...describeSearch(scope, store));
    const entries =
        legendEntries(scope, colouredModules)
            .map(
                ([colour, name]) => element('li', {title: name}, swatch(`var(--${colour})`), name));
    byId('flame-legend').replaceChildren(...entries);
}
