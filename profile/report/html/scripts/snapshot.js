// Unpacks the compact snapshot that data.c writes. Each tuple's order here is the order there.

/**
 * @typedef {{bytes: number, count: number, samples: number, bytesMargin: number,
 *     countMargin: number}} Amount
 * @typedef {'live' | 'allocated' | 'liveSinceMark' | 'allocatedSinceMark' | 'change' | 'atPeak' |
 *     'pinned'} Measure
 * @typedef {Record<Measure, Amount> & Record<'smallestLive' | 'largestLive' | 'smallestAllocated' |
 *     'largestAllocated' | 'meanLifetime' | 'meanAge' | 'oldestAge', number>} Usage
 * @typedef {{index: number, path: string, name: string}} Module
 * @typedef {{name: string, module: Module?, file: string}} Routine One function of one module.
 * @typedef {{routine: Routine, file: string, line: number, offset: number,
 *     isInlined: boolean}} Frame
 * @typedef {{frames: Frame[], heading: number, isTruncated: boolean, isFolded: boolean}} Stack
 *     Innermost frame first.
 * @typedef {{from: number, to: number, live: Amount, allocated: Amount}} Bucket
 * @typedef {{name: string, isNamed: boolean, usage: Usage}} Type
 * @typedef {{number: number, name: string, systemId: number, hasEnded: boolean, parentName: string,
 *     createdAt: Stack?, usage: Usage}} Thread
 * @typedef {{thread: Thread, type: Type, live: number, allocated: number}} Part
 * @typedef {{index: number, stack: Stack, usage: Usage, buckets: () => Bucket[],
 *     parts: Part[]}} Site
 * @typedef {{time: number, bytes: number}} Moment
 * @typedef {Record<'resident' | 'live' | 'rounding' | 'slabFree' | 'cached' | 'metadata' |
 *     'outside' | 'untouched', number>} Memory
 * @typedef {{id: number, command: string, startTime: number, time: number, markTime: number,
 *     sampleRate: number, isExact: boolean, hasGaps: boolean, lostSamples: number,
 *     lostStacks: number, foldedSamples: number, peakProcessId: number}} Process
 * @typedef {{process: Process, total: Usage, memory: Memory, modules: Module[], frames: Frame[],
 *     sites: Site[], types: Type[], threads: Thread[], buckets: Bucket[], timeline: Moment[],
 *     peaks: (Moment & {site: Site?})[]}} Snapshot
 */

// PROFALLOC_THREAD_UNKNOWN and PROFALLOC_THREAD_OTHERS, as signed numbers.
const THREAD_UNKNOWN = -1;
const THREAD_OTHERS = -2;

/** @type {Amount} */
const NOTHING = {
    bytes: 0,
    count: 0,
    samples: 0,
    bytesMargin: 0,
    countMargin: 0
};

/** @param {number[]} packed @returns {Amount} */
function unpackAmount(packed) {
    if (packed.length === 0)
        return NOTHING;
    const [bytes, count = 0, samples = 0, bytesMargin = 0, countMargin = 0] = packed;
    return {bytes, count, samples, bytesMargin, countMargin};
}

/** @param {any[]} packed @returns {Usage} */
function unpackUsage(packed) {
    const [smallestLive = 0, largestLive = 0, smallestAllocated = 0, largestAllocated = 0] =
        packed[7];
    const [meanLifetime = 0, meanAge = 0, oldestAge = 0] = packed[8];
    return {
        live: unpackAmount(packed[0]),
        allocated: unpackAmount(packed[1]),
        liveSinceMark: unpackAmount(packed[2]),
        allocatedSinceMark: unpackAmount(packed[3]),
        change: unpackAmount(packed[4]),
        atPeak: unpackAmount(packed[5]),
        pinned: unpackAmount(packed[6]),
        smallestLive,
        largestLive,
        smallestAllocated,
        largestAllocated,
        meanLifetime,
        meanAge,
        oldestAge,
    };
}

/** @param {any[]} packed @returns {Bucket} */
function unpackBucket([from, to, live, allocated]) {
    return {from, to, live: unpackAmount(live), allocated: unpackAmount(allocated)};
}

/**
 * @param {any[][]} packed
 * @param {string[]} texts
 * @param {Module[]} modules
 * @returns {Frame[]}
 */
function unpackFrames(packed, texts, modules) {
    /** @type {Map<string, Routine>} */
    const routines = new Map();
    return packed.map(([nameIndex, fileIndex, line, moduleIndex, offset, isInlined]) => {
        const module = modules[moduleIndex] || null;
        const name = texts[nameIndex] || formatAddress(module, offset);
        const file = texts[fileIndex] || '';
        const key = `${moduleIndex} ${texts[nameIndex] ? nameIndex : name}`;
        const routine = routines.get(key) || {name, module, file};
        routines.set(key, routine);
        return {routine, file, line, offset, isInlined};
    });
}

/** @param {any[]} packed @param {Frame[]} frames @returns {Stack} */
function unpackStack([indexes, heading, isTruncated, isFolded], frames) {
    return {frames: indexes.map((/** @type {number} */ i) => frames[i]), heading, isTruncated, isFolded};
}

/** @param {any[]} packed @param {number} index @returns {Module} */
function unpackModule([rawPath, isUnloaded], index) {
    const path = visibleText(rawPath);
    return {index, path, name: baseName(path) + (isUnloaded ? ' (unloaded)' : '')};
}

/** @param {any[]} packed @returns {Type} */
function unpackType([name, sizeClass, usage]) {
    const isNamed = name !== null;
    return {
        name: isNamed ? visibleText(name) : `untagged, up to ${formatBytes(sizeClass)}`,
        isNamed,
        usage: unpackUsage(usage),
    };
}

/** @param {number} number @param {string} name */
function threadName(number, name) {
    if (number === THREAD_UNKNOWN)
        return 'unknown';
    if (number === THREAD_OTHERS)
        return 'folded history';
    return name ? `T${number} (${visibleText(name)})` : `T${number}`;
}

/** @param {any[]} packed @param {Frame[]} frames @returns {Thread} */
function unpackThread(
    [number, name, systemId, hasEnded, parent, parentName, stack, usage], frames) {
    return {
        number,
        name: threadName(number, name),
        systemId,
        hasEnded,
        parentName: threadName(parent, parentName),
        createdAt: stack && unpackStack(stack, frames),
        usage: unpackUsage(usage),
    };
}

/**
 * @param {{process: Process, memory: Memory, total: any[], texts: string[]} & Record<'modules' |
 *     'frames' | 'types' | 'threads' | 'sites' | 'buckets' | 'timeline' | 'peaks', any[][]>} data
 * @returns {Snapshot}
 */
function unpackSnapshot(data) {
    const modules = data.modules.map(unpackModule);
    const frames = unpackFrames(data.frames, data.texts.map(visibleText), modules);
    const types = data.types.map(unpackType);
    const threads = data.threads.map((packed) => unpackThread(packed, frames));
    /** @type {(packed: number[]) => Part} */
    const unpackPart = ([thread, type, live = 0, allocated = 0]) =>
        ({thread: threads[thread || 0], type: types[type || 0], live, allocated});
    /** @type {(packed: any[], index: number) => Site} */
    const unpackSite = ([stack, usage, buckets, parts], index) => ({
        index,
        stack: unpackStack(stack, frames),
        usage: unpackUsage(usage),
        buckets: () => buckets.map(unpackBucket),
        parts: parts.map(unpackPart),
    });
    const sites = data.sites.map(unpackSite);
    return {
        process: {...data.process, command: visibleText(data.process.command)},
        total: unpackUsage(data.total),
        memory: data.memory,
        modules,
        frames,
        sites,
        types,
        threads,
        buckets: data.buckets.map(unpackBucket),
        timeline: data.timeline.map(([time, bytes]) => ({time, bytes})),
        peaks: data.peaks.map(([time, bytes, site]) => ({time, bytes, site: sites[site]})),
    };
}

/**
 * What pfa_amount_finish multiplies a variance by. A sum has it once, not once for each site.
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
