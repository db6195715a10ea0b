// What opens under a row: the figures in full, a call stack, and who shares in a sum.

const SHARES_SHOWN = 8;

/** @param {string} title @param {Content[]} children */
function detailBlock(title, ...children) {
    return element('div', {class: 'block'}, element('h4', {}, title), ...children);
}

/** @param {Content[]} blocks */
function detailPanel(...blocks) {
    return element('div', {class: 'panel'}, ...blocks);
}

/** @param {[Content, Content][]} pairs */
function definitionList(pairs) {
    const items =
        pairs.flatMap(([term, value]) => [element('dt', {}, term), element('dd', {}, value)]);
    return element('dl', {}, ...items);
}

/**
 * Why a stack ends before the start of its thread, or nothing if it is whole.
 * @param {Stack} stack
 */
function causeOfCut({is_truncated, is_folded, is_too_deep}) {
    if (is_folded)
        return 'folded: the freed allocations of many stacks, summed';
    if (is_too_deep)
        return 'cut at the depth limit; PROFALLOC_STACK_DEPTH sets it';
    return is_truncated ? 'cut: the caller of the last frame could not be found' : '';
}

/** @param {Stack} stack */
function stackList(stack) {
    if (stack.frames.length === 0 && !stack.is_folded)
        return emptyNote('The stack was not kept.');
    const items = stack.frames.map(
        (frame, depth) => element(
            'li', depth === stack.origin ? {class: 'origin'} : {}, muted(`#${depth} `),
            element('code', {}, frame.routine.name), ' ',
            muted(framePlace(frame, frame.file), frame.is_inlined ? ' (inlined)' : '')));
    if (causeOfCut(stack))
        items.push(element('li', {}, muted(`… ${causeOfCut(stack)}`)));
    return element('ol', {class: 'stack', tabindex: 0, 'aria-label': 'Call stack'}, ...items);
}

/** @param {string} title @param {Content[]} children */
function wideBlock(title, ...children) {
    const block = detailBlock(title, ...children);
    block.classList.add('wide');
    return block;
}

/** @param {string} title @param {Stack} stack */
function stackBlock(title, stack) {
    const notes =
        modulesWithoutNames(stack.frames)
            .filter(({build_id}) => build_id)
            .map(({name, build_id}) => `${name} lacks names. Its build id is ${build_id}.`);
    return wideBlock(
        title, stackList(stack), ...notes.map((text) => element('p', {class: 'muted'}, text)));
}

/** @param {Usage} usage @param {Process} process */
function figuresBlock(usage, process) {
    /** @type {(amount: Amount) => string} */
    const sum = (amount) => {
        if (amount.count === 0)
            return process.is_exact ? 'none' : 'none sampled';
        return `${formatEstimate(amount)} in ${formatAllocations(amount)}`;
    };
    /** @type {(smallest: number, largest: number) => string} */
    const sizes = (smallest, largest) =>
        `${smallest < largest ? `${formatCount(smallest)} to ` : ''}${countOf(largest, 'byte')}`;
    const [hasMark, hasLive] = [process.mark_time > 0, usage.live.samples > 0];
    /** @type {[boolean, string, string][]} */
    const lines = [
        [true, 'Live', sum(usage.live)],
        [usage.untouched > 0, 'Of that, not resident', formatBytes(usage.untouched)],
        [usage.unreachable.count > 0, 'Leaked', sum(usage.unreachable)],
        [usage.unreachable.count > 0, 'Leaked directly', sum(usage.directly_unreachable)],
        [true, 'At peak', sum(usage.at_peak)],
        [true, 'Allocated', sum(usage.allocated)],
        [hasMark, 'Allocated since mark', sum(usage.allocated_since_mark)],
        [hasMark, 'Of that, still live', sum(usage.live_since_mark)],
        [hasMark, 'Growth', formatEstimate(usage.change, formatChange)],
        [hasLive, 'Live sizes', sizes(usage.smallest_live, usage.largest_live)],
        [
            usage.allocated.samples > 0, 'All sizes',
            sizes(usage.smallest_allocated, usage.largest_allocated)
        ],
        [
            hasLive, 'Age',
            `mean ${formatSeconds(usage.mean_age)}, oldest ${formatSeconds(usage.oldest_age)}`
        ],
        [usage.mean_lifetime > 0, 'Mean lifetime', formatSeconds(usage.mean_lifetime)],
        [
            !process.is_exact, 'Samples',
            `${formatCount(usage.live.samples)} live of ${formatCount(usage.allocated.samples)}`
        ],
    ];
    const shown = lines.filter(([isShown]) => isShown);
    return detailBlock('Figures', definitionList(shown.map(([, term, value]) => [term, value])));
}

/**
 * Sums parts by their owner, and lists the largest owners.
 * @template Owner
 * @param {[Owner, Part][]} parts
 * @param {PartMeasure} chosen
 * @param {Column<Owner>} nameColumn
 * @param {(owner: Owner) => Content} [details]
 */
function sharesTable(parts, chosen, nameColumn, details) {
    /** @type {Map<Owner, Part[]>} */
    const partsOf = new Map(parts.map(([owner]) => [owner, []]));
    parts.forEach(([owner, part]) => partsOf.get(owner)?.push(part));
    /** @type {(measure: PartMeasure) => Column<Owner>} */
    const column = (measure) => ({
        ...summedColumn(
            MEASURE_TITLES[measure],
            (owners) => sumOfRows(owners.flatMap((owner) => partsOf.get(owner) || []), measure),
            (amount) => bytesCell(amount, measure === 'change' ? formatChange : formatBytes)),
        isMinor: measure !== chosen,
    });
    /** @type {Set<PartMeasure>} */
    const measures = new Set([chosen, 'live', 'allocated']);
    const allocated = column('allocated').key;
    const table = new Table({
        label: `Shares by ${nameColumn.title.toLowerCase()}`,
        rows: [...partsOf.keys()].sort((a, b) => Number(allocated(b)) - Number(allocated(a))),
        columns: [nameColumn, ...[...measures].map(column)],
        sortBy: 1,
        pageSize: SHARES_SHOWN,
        details,
        whenEmpty: 'None.',
    });
    return table.element;
}

/**
 * Only a page with a scan has the scripts that show one.
 * @param {Site[]} sites
 * @param {Snapshot} snapshot
 */
function holdersOf(sites, snapshot) {
    return snapshot.scan ? heldByBlocks(sites, snapshot) : [];
}

/** @param {Site} site @param {Snapshot} snapshot @returns {HTMLElement} */
function unsampledDetails(site, snapshot) {
    const types = site.parts().map(({type}) => type);
    const suspects = ownSitesBlock(
        snapshot, 'allocated',
        ({type, usage}) => types.includes(type) && usage.allocated.samples > 0);
    suspects.children[0].textContent =
        'No sample tells whose they are. These sites allocate their size';
    return detailPanel(
        suspects, ...holdersOf([site], snapshot), figuresBlock(site.usage, snapshot.process));
}

/**
 * @param {Site} site @param {Snapshot} snapshot @param {PartMeasure}
 *     measure @returns {HTMLElement}
 */
function siteDetails(site, snapshot, measure) {
    if (site.stack.is_unsampled)
        return unsampledDetails(site, snapshot);
    /** @type {(owner: 'thread' | 'type') => Content} */
    const shares = (owner) =>
        sharesTable(site.parts().map((part) => [part[owner], part]), measure, NAME_COLUMN);
    return detailPanel(
        stackBlock('Call stack', site.stack), ...holdersOf([site], snapshot),
        figuresBlock(site.usage, snapshot.process),
        detailBlock('Sizes', histogramTable(site.buckets())),
        detailBlock('Threads', shares('thread')), detailBlock('Types', shares('type')));
}

/**
 * The sites of one type or thread.
 * @param {Snapshot} snapshot
 * @param {PartMeasure} measure
 * @param {(part: Part) => boolean} isOwn
 */
function ownSitesBlock(snapshot, measure, isOwn) {
    /** @type {[Site, Part][]} */
    const parts = [];
    for (const site of snapshot.sites)
        site.parts().filter(isOwn).forEach((part) => parts.push([site, part]));
    const details = (/** @type {Site} */ site) => siteDetails(site, snapshot, measure);
    return wideBlock('Sites', sharesTable(parts, measure, SITE_COLUMN, details));
}
