// Adds up the figures of sites, and gathers sites by the line that allocated.

/** @typedef {{index: number, stack: Stack, usage: Usage, sites: Site[]}} Line */

// 95% of a normal distribution lies within this many standard deviations.
const DEVIATIONS = 1.96;
const SMALLEST_CHUNK = 16;

/**
 * What a sample of a site's smallest size would add to its margins, were there no other.
 * @param {Usage} usage
 * @param {number} rate
 * @returns {Margins}
 */
function marginsOfUnseenSample({smallestAllocated}, rate) {
    const size = Math.max(smallestAllocated, SMALLEST_CHUNK);
    const weight = rate > 1 ? -1 / Math.expm1(-size / rate) : 1;
    const countMargin = DEVIATIONS * Math.sqrt(weight * (weight - 1));
    return {countMargin, bytesMargin: countMargin * size};
}

/**
 * Each site's margin allows for one more sample: an average one, or else an unseen one (margin_of
 * in tally.c). A sum allows for one in all, or it would widen with each small site.
 * @param {Site[]} sites
 * @param {Measure} measure
 * @param {keyof Margins} margin
 */
function marginOfSum(sites, measure, margin) {
    const rounding = 1.01;
    let [squares, largestAllowance] = [0, 0];
    for (const {usage, unseen} of sites) {
        const square = usage[measure][margin] ** 2;
        const average = square / (Math.max(usage[measure].samples, 1) + 1);
        const hasUnseen = unseen[margin] ** 2 <= square * rounding;
        const allowance = Math.min(square, Math.max(average, hasUnseen ? unseen[margin] ** 2 : 0));
        squares += square - allowance;
        largestAllowance = Math.max(largestAllowance, allowance);
    }
    return Math.sqrt(squares + largestAllowance);
}

/**
 * The sum of independent estimates.
 * @param {Site[]} sites
 * @param {Measure} measure
 */
function sumOfSites(sites, measure) {
    const sum = {...NOTHING};
    for (const {usage: {[measure]: amount}} of sites) {
        sum.bytes += amount.bytes;
        sum.count += amount.count;
        sum.samples += amount.samples;
    }
    sum.bytesMargin = marginOfSum(sites, measure, 'bytesMargin');
    sum.countMargin = marginOfSum(sites, measure, 'countMargin');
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

/** @param {Site} site @returns {Line} */
function siteAsLine(site) {
    return {index: site.index, stack: site.stack, usage: site.usage, sites: [site]};
}

/**
 * A line lists its sites that have some of the measure. Its figures are of all its sites, so that
 * they are the same in every view.
 * @param {Site[]} sites
 * @param {Measure} measure
 */
function linesOf(sites, measure) {
    const groups = groupPairs(sites.map((site) => [lineKey(site.stack), site]));
    return [...groups.values()].flatMap((all) => {
        const listed = all.filter(({usage}) => usage[measure].bytes !== 0);
        if (listed.length === 0)
            return [];
        const line = siteAsLine(listed[0]);
        return [all.length > 1 ? {...line, usage: sumOfUsages(all), sites: listed} : line];
    });
}
