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
 * Empty if the routine's name already says it.
 * @param {Frame} frame
 * @param {string} file
 */
function framePlace({routine, line, offset}, file) {
    if (file)
        return line > 0 ? `${file}:${line}` : file;
    const address = formatAddress(routine.module, offset);
    return address === routine.name ? '' : address;
}

/** @param {Stack} stack */
function stackList({frames, heading, isTruncated, isFolded}) {
    if (frames.length === 0 && !isFolded)
        return emptyNote('The stack was not kept.');
    const items = frames.map(
        (frame, depth) => element(
            'li', depth === heading ? {class: 'heading'} : {}, muted(`#${depth} `),
            element('code', {}, frame.routine.name), ' ',
            muted(framePlace(frame, frame.file), frame.isInlined ? ' (inlined)' : '')));
    if (isFolded)
        items.push(element('li', {}, muted('… the freed allocations of many stacks, summed')));
    else if (isTruncated)
        items.push(element('li', {}, muted('… the stack was cut here')));
    return element('ol', {class: 'stack', tabindex: 0, 'aria-label': 'Call stack'}, ...items);
}

/** @param {string} title @param {Stack} stack */
function stackBlock(title, stack) {
    const block = detailBlock(title, stackList(stack));
    block.classList.add('wide');
    return block;
}

/** @param {Site} site */
function siteName({stack}) {
    if (stack.frames.length === 0)
        return (stack.isFolded ? FOLDED_CALLERS : NO_STACK).name;
    return stack.frames[stack.heading].routine.name;
}

/**
 * The heading frame, and its callers to tell sites with one heading apart.
 * @param {Site} site
 */
function siteLabel(site) {
    const {frames, heading} = site.stack;
    const frame = frames[heading];
    const place = frame ? framePlace(frame, baseName(frame.file)) : '';
    const callers =
        frames.slice(heading + 1, heading + 5).map(({routine}) => `← ${briefName(routine.name)}`);
    return element(
        'span', {class: 'label', title: siteName(site)},
        element('code', {}, briefName(siteName(site))),
        element('small', {}, [place, ...callers].join(' ')));
}

/** @param {Usage} usage @param {Process} process */
function figuresBlock(usage, process) {
    /** @type {(amount: Amount) => string} */
    const sum = (amount) => `${formatEstimate(amount)} in ${formatAllocations(amount)}`;
    /** @type {(smallest: number, largest: number) => string} */
    const sizes = (smallest, largest) =>
        `${smallest < largest ? `${formatCount(smallest)} to ` : ''}${countOf(largest, 'byte')}`;
    const [hasMark, hasLive] = [process.markTime > 0, usage.live.count > 0];
    /** @type {[boolean, string, string][]} */
    const lines = [
        [true, 'Live', sum(usage.live)],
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
 * @param {string} title
 * @param {[Owner, Part][]} parts
 * @param {(owner: Owner) => string} name
 * @param {(owner: Owner) => Content} label
 */
function sharesBlock(title, parts, name, label) {
    /** @type {Map<Owner, {owner: Owner, live: number, allocated: number}>} */
    const sums = new Map();
    for (const [owner, part] of parts) {
        const sum = sums.get(owner) || {owner, live: 0, allocated: 0};
        sum.live += part.live;
        sum.allocated += part.allocated;
        sums.set(owner, sum);
    }
    const table = new Table({
        label: title,
        rows: [...sums.values()].sort((a, b) => b.allocated - a.allocated),
        columns: [
            {
                title: 'Name',
                isText: true,
                key: (row) => name(row.owner),
                cell: (row) => label(row.owner)
            },
            {title: 'Live', key: (row) => row.live, cell: (row) => formatBytes(row.live)},
            {
                title: 'Allocated',
                key: (row) => row.allocated,
                cell: (row) => formatBytes(row.allocated)
            },
        ],
        sortBy: 1,
        pageSize: SHARES_SHOWN,
        whenEmpty: 'None.',
    });
    return detailBlock(title, table.element);
}

/** @param {Site} site */
function siteKey(site) {
    return siteName(site).toLowerCase();
}

/** @param {{name: string}} owner */
function nameKey({name}) {
    return name.toLowerCase();
}

/** @param {{name: string}} owner */
function nameLabel({name}) {
    return element('span', {class: 'label', title: name}, element('code', {}, name));
}

/** @param {Site} site @param {Process} process */
function siteDetails(site, process) {
    return detailPanel(
        stackBlock('Call stack', site.stack), figuresBlock(site.usage, process),
        detailBlock('Sizes', histogramTable(site.buckets())),
        sharesBlock('Threads', site.parts.map((part) => [part.thread, part]), nameKey, nameLabel),
        sharesBlock('Types', site.parts.map((part) => [part.type, part]), nameKey, nameLabel));
}

/**
 * The sites of one type or thread.
 * @param {Site[]} sites
 * @param {(part: Part) => boolean} isOwn
 */
function ownSitesBlock(sites, isOwn) {
    /** @type {[Site, Part][]} */
    const parts = [];
    for (const site of sites)
        site.parts.filter(isOwn).forEach((part) => parts.push([site, part]));
    return sharesBlock('Sites', parts, siteKey, siteLabel);
}
