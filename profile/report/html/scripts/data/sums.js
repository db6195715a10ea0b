// Adds up the figures of sites, and gathers sites by the line that allocated.

/** @typedef {{index: number, stack: Stack, usage: Usage, sites: Site[]}} Line */

/**
 * What the library widens a variance by, at the least. A sum has it once, not once for each site.
 * @param {Amount} amount
 */
function fewSamplesAllowance({samples}) {
    return 1 + 1 / Math.max(samples, 1);
}

/**
 * The sum of independent estimates.
 * @param {Site[]} sites
 * @param {Measure} measure
 */
function sumOfSites(sites, measure) {
    const sum = {...NOTHING};
    for (const site of sites) {
        const amount = site.usage[measure];
        sum.bytes += amount.bytes;
        sum.count += amount.count;
        sum.samples += amount.samples;
        sum.bytesMargin += amount.bytesMargin ** 2 / fewSamplesAllowance(amount);
        sum.countMargin += amount.countMargin ** 2 / fewSamplesAllowance(amount);
    }
    sum.bytesMargin = Math.sqrt(sum.bytesMargin * fewSamplesAllowance(sum));
    sum.countMargin = Math.sqrt(sum.countMargin * fewSamplesAllowance(sum));
    return sum;
}

/** @param {Site[]} sites @returns {Usage} */
function sumOfUsages(sites) {
    /** @type {(field: Exclude<keyof Usage, Measure>, pick: typeof Math.min) => number} */
    const extreme = (field, pick) =>
        sites.reduce((best, {usage}) => pick(best || usage[field], usage[field] || best), 0);
    /** @type {(field: 'meanAge' | 'meanLifetime', weight: (usage: Usage) => number) => number} */
    const mean = (field, weight) => {
        const count = sites.reduce((sum, {usage}) => sum + weight(usage), 0);
        const weighted = sites.reduce((sum, {usage}) => sum + usage[field] * weight(usage), 0);
        return count > 0 ? weighted / count : 0;
    };
    return {
        live: sumOfSites(sites, 'live'),
        allocated: sumOfSites(sites, 'allocated'),
        liveSinceMark: sumOfSites(sites, 'liveSinceMark'),
        allocatedSinceMark: sumOfSites(sites, 'allocatedSinceMark'),
        change: sumOfSites(sites, 'change'),
        atPeak: sumOfSites(sites, 'atPeak'),
        pinned: sumOfSites(sites, 'pinned'),
        unreachable: sumOfSites(sites, 'unreachable'),
        directlyUnreachable: sumOfSites(sites, 'directlyUnreachable'),
        retained: NOTHING,
        smallestLive: extreme('smallestLive', Math.min),
        largestLive: extreme('largestLive', Math.max),
        smallestAllocated: extreme('smallestAllocated', Math.min),
        largestAllocated: extreme('largestAllocated', Math.max),
        meanLifetime: mean('meanLifetime', ({allocated, live}) => allocated.count - live.count),
        meanAge: mean('meanAge', ({live}) => live.count),
        oldestAge: extreme('oldestAge', Math.max),
    };
}

/**
 * @template Key, Value
 * @param {[Key, Value][]} pairs
 */
function groupPairs(pairs) {
    /** @type {Map<Key, Value[]>} */
    const groups = new Map();
    for (const [key, value] of pairs) {
        const group = groups.get(key);
        if (group)
            group.push(value);
        else
            groups.set(key, [value]);
    }
    return groups;
}

/**
 * Where the source line is not known, the address of the call stands for it.
 * @param {Stack} stack
 */
function lineKey(stack) {
    const frame = stack.frames[stack.origin];
    if (!frame)
        return stack.isFolded ? FOLDED_CALLERS.id : NO_STACK.id;
    return `${frame.routine.id} ${frame.line > 0 ? `${frame.file}:${frame.line}` : frame.offset}`;
}

/** @param {Site[]} sites @returns {Line} */
function lineOf(sites) {
    const {index, stack, usage} = sites[0];
    return {index, stack, usage: sites.length > 1 ? sumOfUsages(sites) : usage, sites};
}

/** @param {Site[]} sites */
function linesOf(sites) {
    return [...groupPairs(sites.map((site) => [lineKey(site.stack), site])).values()].map(lineOf);
}
