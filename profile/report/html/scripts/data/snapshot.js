// Unpacks the compact snapshot that data.c writes. Each tuple's order here is the order there.

/**
 * @typedef {{bytesMargin: number, countMargin: number}} Margins
 * @typedef {{bytes: number, count: number, samples: number} & Margins} Amount
 * @typedef {'live' | 'allocated' | 'atPeak' | 'change' | 'unreachable'} PartMeasure
 * @typedef {PartMeasure | 'liveSinceMark' | 'allocatedSinceMark' | 'pinned' |
 *     'directlyUnreachable' | 'retained'} Measure Only holders retain: see scan.js.
 * @typedef {Record<Measure, Amount> & Record<'smallestLive' | 'largestLive' | 'smallestAllocated' |
 *     'largestAllocated' | 'meanLifetime' | 'meanAge' | 'oldestAge', number>} Usage
 * @typedef {{index: number, path: string, name: string, buildId: string}} Module
 * @typedef {{routine: Routine, file: string, line: number, offset: number, isInlined: boolean,
 *     isNamed: boolean}} Frame
 * @typedef {{frames: Frame[], origin: number, isTruncated: boolean, isFolded: boolean,
 *     isTooDeep: boolean}} Stack Innermost frame first; `origin` is an index among them.
 * @typedef {{from: number, to: number, live: Amount, allocated: Amount}} Bucket
 * @typedef {{name: string, isNamed: boolean, usage: Usage}} Type
 * @typedef {{number: number, name: string, systemId: number, hasEnded: boolean, parentName: string,
 *     createdAt: Stack?, usage: Usage}} Thread
 * @typedef {{thread: Thread, type: Type} & Record<PartMeasure, number>} Part
 * @typedef {{index: number, stack: Stack, usage: Usage, unseen: Margins, buckets: () => Bucket[],
 *     parts: Part[]}} Site
 * @typedef {{index: number, stack: Stack, mapped: number, resident: number,
 *     count: number}} MappingSite
 * @typedef {{time: number, bytes: number}} Moment
 * @typedef {Record<'resident' | 'live' | 'rounding' | 'slabFree' | 'cached' | 'metadata' |
 *     'outside' | 'untouched' | 'stacks' | 'files' | 'shared' | 'anonymous', number>} Memory
 * @typedef {{id: number, command: string, startTime: number, time: number, markTime: number,
 *     sampleRate: number, isExact: boolean, hasGaps: boolean, isFromCore: boolean,
 *     lostSamples: number, lostStacks: number, foldedSamples: number,
 *     peakProcessId: number}} Process
 * @typedef {{process: Process, total: Usage, memory: Memory, modules: Module[], frames: Frame[],
 *     sites: Site[], types: Type[], threads: Thread[], buckets: Bucket[], timeline: Moment[],
 *     peaks: (Moment & {site: Site?})[], mappingSites: MappingSite[], scan: Scan?}} Snapshot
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
        packed[9];
    const [meanLifetime = 0, meanAge = 0, oldestAge = 0] = packed[10];
    return {
        live: unpackAmount(packed[0]),
        allocated: unpackAmount(packed[1]),
        liveSinceMark: unpackAmount(packed[2]),
        allocatedSinceMark: unpackAmount(packed[3]),
        change: unpackAmount(packed[4]),
        atPeak: unpackAmount(packed[5]),
        pinned: unpackAmount(packed[6]),
        unreachable: unpackAmount(packed[7]),
        directlyUnreachable: unpackAmount(packed[8]),
        retained: NOTHING,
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
        const routine = routines.get(key) || addRoutine(name, module, file);
        routines.set(key, routine);
        return {routine, file, line, offset, isInlined, isNamed: Boolean(texts[nameIndex])};
    });
}

/** @param {any[]} packed @param {Frame[]} frames @returns {Stack} */
function unpackStack([indexes, origin, isTruncated, isFolded, isTooDeep], frames) {
    const own = indexes.map((/** @type {number} */ index) => frames[index]);
    return {frames: own, origin, isTruncated, isFolded, isTooDeep};
}

/** @param {any[]} packed @param {number} index @returns {Module} */
function unpackModule([rawPath, isUnloaded, buildId], index) {
    const path = visibleText(rawPath);
    const name = baseName(path) + (isUnloaded ? ' (unloaded)' : '');
    return {index, path, name, buildId: visibleText(buildId || '')};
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
 * @param {{process: Process, memory: Memory, total: any[], texts: string[], scan?: any[]} &
 *     Record<'modules' | 'frames' | 'types' | 'threads' | 'sites' | 'buckets' | 'timeline' |
 *     'peaks' | 'mappingSites', any[][]>} data
 * @returns {Snapshot}
 */
function unpackSnapshot(data) {
    const modules = data.modules.map(unpackModule);
    const frames = unpackFrames(data.frames, data.texts.map(visibleText), modules);
    const types = data.types.map(unpackType);
    const threads = data.threads.map((packed) => unpackThread(packed, frames));
    /** @type {(packed: number[]) => Part} */
    const unpackPart = (packed) => {
        const [thread = 0, type = 0, ...bytes] = packed;
        const [live = 0, allocated = 0, atPeak = 0, change = 0, unreachable = 0] = bytes;
        const owners = {thread: threads[thread], type: types[type]};
        return {live, allocated, atPeak, change, unreachable, ...owners};
    };
    /** @type {(packed: any[], index: number) => Site} */
    const unpackSite = ([stack, packedUsage, buckets, parts], index) => {
        const usage = unpackUsage(packedUsage);
        return {
            index,
            stack: unpackStack(stack, frames),
            usage,
            unseen: marginsOfUnseenSample(usage, data.process.sampleRate),
            buckets: () => buckets.map(unpackBucket),
            parts: parts.map(unpackPart),
        };
    };
    /** @type {(packed: any[], index: number) => MappingSite} */
    const unpackMappingSite = ([stack, mapped, resident, count], index) =>
        ({index, stack: unpackStack(stack, frames), mapped, resident, count});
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
        mappingSites: data.mappingSites.map(unpackMappingSite),
        scan: data.scan ? unpackScan(data.scan, sites) : null,
    };
}
