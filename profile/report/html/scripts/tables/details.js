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
function causeOfCut({isTruncated, isFolded, isTooDeep}) {
    if (isFolded)
        return 'folded: the freed allocations of many stacks, summed';
    if (isTooDeep)
        return 'cut at the depth limit; PROFALLOC_STACK_DEPTH sets it';
    return isTruncated ? 'cut: the caller of the last frame could not be found' : '';
}

/** @param {Stack} stack */
function stackList(stack) {
    if (stack.frames.length === 0 && !stack.isFolded)
        return emptyNote('The stack was not kept.');
    const items = stack.frames.map(
        (frame, depth) => element(
            'li', depth === stack.origin ? {class: 'origin'} : {}, muted(`#${depth} `),
            element('code', {}, frame.routine.name), ' ',
            muted(framePlace(frame, frame.file), frame.isInlined ? ' (inlined)' : '')));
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
    const notes = modulesWithoutNames(stack.frames)
                      .filter(({buildId}) => buildId)
                      .map(({name, buildId}) => `${name} lacks names. Its build id is ${buildId}.`);
    return wideBlock(
        title, stackList(stack), ...notes.map((text) => element('p', {class: 'muted'}, text)));
}

/** @param {Usage} usage @param {Process} process */
function figuresBlock(usage, process) {
    /** @type {(amount: Amount) => string} */
    const sum = (amount) => {
        if (amount.count === 0)
            return process.isExact ? 'none' : 'none sampled';
        return `${formatEstimate(amount)} in ${formatAllocations(amount)}`;
    };
    /** @type {(smallest: number, largest: number) => string} */
    const sizes = (smallest, largest) =>
        `${smallest < largest ? `${formatCount(smallest)} to ` : ''}${countOf(largest, 'byte')}`;
    const [hasMark, hasLive] = [process.markTime > 0, usage.live.count > 0];
    /** @type {[boolean, string, string][]} */
    const lines = [
        [true, 'Live', sum(usage.live)],
        [usage.unreachable.count > 0, 'Leaked', sum(usage.unreachable)],
        [usage.unreachable.count > 0, 'Leaked directly', sum(usage.directlyUnreachable)],
        [true, 'At peak', sum(usage.atPeak)],
        [true, 'Allocated', sum(usage.allocated)],
        [hasMark, 'Allocated since mark', sum(usage.allocatedSinceMark)],
        [hasMark, 'Of that, still live', sum(usage.liveSinceMark)],
        [hasMark, 'Growth', formatEstimate(usage.change, formatChange)],
        [hasLive, 'Live sizes', sizes(usage.smallestLive, usage.largestLive)],
        [
            usage.allocated.count > 0, 'All sizes',
            sizes(usage.smallestAllocated, usage.largestAllocated)
        ],
        [
            hasLive, 'Age',
            `mean ${formatSeconds(usage.meanAge)}, oldest ${formatSeconds(usage.oldestAge)}`
        ],
        [usage.meanLifetime > 0, 'Mean lifetime', formatSeconds(usage.meanLifetime)],
        [
            !process.isExact, 'Samples',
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
    /** @type {Set<PartMeasure>} */
    const measures = new Set([chosen, 'live', 'allocated']);
    /** @type {Map<Owner, Part[]>} */
    const partsOf = groupPairs(parts);
    /** @type {(owner: Owner, measure: PartMeasure) => number} */
    const bytes = (owner, measure) =>
        (partsOf.get(owner) || []).reduce((sum, part) => sum + part[measure], 0);
    /** @type {(measure: PartMeasure) => Column<Owner>} */
    const column = (measure) => ({
        title: MEASURE_TITLES[measure],
        isMinor: measure !== chosen,
        key: (owner) => bytes(owner, measure),
        cell: (owner) => bytesCell({...NOTHING, bytes: bytes(owner, measure)}),
    });
    const table = new Table({
        label: `Shares by ${nameColumn.title.toLowerCase()}`,
        rows: [...partsOf.keys()].sort((a, b) => bytes(b, 'allocated') - bytes(a, 'allocated')),
        columns: [nameColumn, ...[...measures].map(column)],
        sortBy: 1,
        pageSize: SHARES_SHOWN,
        details,
        whenEmpty: 'None.',
    });
    return table.element;
}

/** @param {Site} site @param {Process} process @param {PartMeasure} measure */
function siteDetails(site, process, measure) {
    /** @type {(owner: 'thread' | 'type') => Content} */
    const shares = (owner) =>
        sharesTable(site.parts.map((part) => [part[owner], part]), measure, NAME_COLUMN);
    return detailPanel(
        stackBlock('Call stack', site.stack), figuresBlock(site.usage, process),
        detailBlock('Sizes', histogramTable(site.buckets())),
        detailBlock('Threads', shares('thread')), detailBlock('Types', shares('type')));
}

/**
 * The sites of one type or thread.
 * @param {Snapshot} snapshot
 * @param {PartMeasure} measure
 * @param {(part: Part) => boolean} isOwn
 */
function ownSitesBlock({sites, process}, measure, isOwn) {
    /** @type {[Site, Part][]} */
    const parts = [];
    for (const site of sites)
        site.parts.filter(isOwn).forEach((part) => parts.push([site, part]));
    const details = (/** @type {Site} */ site) => siteDetails(site, process, measure);
    return wideBlock('Sites', sharesTable(parts, measure, SITE_COLUMN, details));
}
