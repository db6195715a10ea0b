// Reads the page's data: the .json format without its zeros, and what html.c adds to it. Members
// keep their names. Indexes become references, and names are made safe to show.

/**
 * @typedef {typeof NOTHING & {ceiling?: number}} Amount `ceiling` is the most that its total can
 * be.
 * @typedef {'live' | 'allocated' | 'at_peak' | 'change' | 'unreachable'} PartMeasure
 * @typedef {(typeof MEASURES)[number]} Measure Only holders retain: see scan.js.
 * @typedef {Record<Measure, Amount> & typeof NO_FIGURES} Usage
 * @typedef {{usage: Usage, wholes: Usage[]}} HasUsage `wholes` are the sums that it is a part of.
 * @typedef {{index: number, path: string, name: string, build_id: string}} Module
 * @typedef {{routine: Routine, file: string, line: number, offset: number, is_inlined: boolean,
 *     isNamed: boolean}} Frame
 * @typedef {{frames: Frame[], origin: number, is_truncated?: boolean, is_folded?: boolean,
 *     is_too_deep?: boolean, is_unsampled?: boolean}} Stack Innermost frame first; `origin` is an
 *     index among them.
 * @typedef {HasUsage & {from_size: number, to_size: number}} Bucket
 * @typedef {HasUsage & {name: string, isNamed: boolean}} Type
 * @typedef {HasUsage & {number: number?, name: string, system_id: number, has_ended: boolean,
 *     parent_name: string, created_at: Stack?}} Thread
 * @typedef {HasUsage & {thread: Thread, type: Type}} Part
 * @typedef {{index: number, stack: Stack, program?: string, line?: Line}} HasStack
 * @typedef {HasUsage & HasStack & {buckets: () => Bucket[], parts: () => Part[]}} Site
 * @typedef {HasUsage & HasStack & {sites: Site[]}} Line
 * @typedef {HasStack & Record<'mapped' | 'resident' | 'count' | 'resident_change', number>}
 * MappingSite
 * @typedef {{time: number, bytes: number}} Moment
 * @typedef {typeof NO_MEMORY} Memory
 * @typedef {typeof NO_PROCESS} Process
 * @typedef {ReturnType<typeof readSnapshot>} Snapshot
 */

const MEASURES = /** @type {const} */ ([
    'live', 'allocated', 'live_since_mark', 'allocated_since_mark', 'change', 'at_peak', 'pinned',
    'unreachable', 'directly_unreachable', 'retained'
]);

/** @template {string} Name @param {Name[]} names */
function zeros(...names) {
    return /** @type {Record<Name, number>} */ (Object.fromEntries(names.map((name) => [name, 0])));
}

const NOTHING = zeros('bytes', 'count', 'samples', 'bytes_margin', 'count_margin');
const NO_FIGURES = zeros(
    'smallest_live', 'largest_live', 'smallest_allocated', 'largest_allocated', 'mean_lifetime',
    'mean_age', 'oldest_age', 'bytes_allowance', 'count_allowance', 'untouched');
const NO_USAGE = /** @type {Usage} */ (
    {...NO_FIGURES, ...Object.fromEntries(MEASURES.map((measure) => [measure, NOTHING]))});
const NO_MEMORY = zeros(
    'resident', 'live', 'rounding', 'slab_free', 'cached', 'metadata', 'outside', 'untouched',
    'stacks', 'files', 'shared', 'anonymous');
const NO_PROCESS = {
    ...zeros(
        'process_id', 'start_time', 'time', 'mark_time', 'sample_rate', 'lost_samples',
        'lost_stacks', 'folded_samples', 'peak_process_id'),
    command: '',
    other_malloc: '',
    is_exact: false,
    is_counted: false,
    has_gaps: false,
    is_from_core: false,
};

/**
 * The members of `defaults`, with the values that the data has for them.
 * @template {Record<string, any>} Shape
 * @param {Shape} defaults
 * @param {any} data
 * @returns {Shape}
 */
function readMembers(defaults, data) {
    /** @type {any} */
    const read = {...defaults};
    for (const name in data) {
        const [value, usual] = [data[name], defaults[name]];
        if (value !== null && usual !== undefined)
            read[name] = typeof usual === 'object' ? readMembers(usual, value) :
                typeof usual === 'string'          ? visibleText(value) :
                                                     value;
    }
    return read;
}

/**
 * @template Item
 * @param {any[] | undefined} list
 * @param {(data: any, index: number) => Item} read
 */
function readList(list, read) {
    return (list || []).map(read);
}

/** @param {any} data @param {Usage} total */
function readUsage(data, total) {
    const usage = readMembers(NO_USAGE, data);
    for (const measure of MEASURES) {
        if (usage[measure].bytes_margin > 0)
            usage[measure].ceiling = total[measure].bytes + total[measure].bytes_margin;
    }
    return usage;
}

/** @param {any} data @param {number} index @returns {Module} */
function readModule(data, index) {
    const {path, build_id} = readMembers({path: '', build_id: ''}, data);
    return {index, path, build_id, name: baseName(path) + (data.is_unloaded ? ' (unloaded)' : '')};
}

/** @param {any[]} list @param {Module[]} modules @param {Map<number, string>} briefNames */
function readFrames(list, modules, briefNames) {
    /** @type {Map<string, Routine>} */
    const routines = new Map();
    return readList(list, (data, index) => {
        const module = data.module === null ? null : modules[data.module || 0];
        const offset = Number(module ? data.offset : data.address) || 0;
        const name = visibleText(data.function || formatAddress(module, offset));
        const file = visibleText(data.file || '');
        // Generated code has no module, and every Python file has its own <module>.
        const key = `${module ? module.index : file} ${name}`;
        const routine = routines.get(key) || addRoutine(name, module, file, briefNames.get(index));
        routines.set(key, routine);
        const {line = 0, is_inlined = false} = data;
        return /** @type {Frame} */ (
            {routine, file, line, offset, is_inlined, isNamed: Boolean(data.function)});
    });
}

/** @param {any} data @param {Frame[]} frames @returns {Stack} */
function readStack(data, frames) {
    const origin = data.frames.indexOf((data.origin === null ? data.heading : data.origin) || 0);
    return {
        ...data,
        frames: readList(data.frames, (index) => frames[index]),
        origin: Math.max(origin, 0)
    };
}

/** @param {number?} number @param {string?} name @param {string} otherwise */
function threadName(number, name, otherwise) {
    return number === null ? otherwise : name ? `T${number} (${visibleText(name)})` : `T${number}`;
}

/** @param {any} data @param {Frame[]} frames */
function readThread(data, frames) {
    const {number = 0, system_id = 0, has_ended = false, parent_number = 0} = data;
    return {
        number,
        system_id,
        has_ended,
        name: threadName(number, data.name, 'folded or not sampled'),
        parent_name: threadName(parent_number, data.parent_name, 'unknown'),
        created_at: data.created_at ? readStack(data.created_at, frames) : null,
    };
}

/** @param {any} data */
function readType({name, size_class = 0}) {
    const isNamed = name !== null;
    return {
        isNamed,
        name: isNamed ? visibleText(name) : `untagged, up to ${formatBytes(size_class)}`
    };
}

/** @param {any} data @param {any} additions */
function readSnapshot(data, additions) {
    const total = readMembers(NO_USAGE, data.total);
    /** @type {(row: any, ...wholes: Usage[]) => HasUsage} */
    const figures = (row, ...wholes) =>
        ({usage: readUsage(row, total), wholes: [...wholes, total]});
    const modules = readList(data.modules, readModule);
    const frames = readFrames(data.frames, modules, new Map(additions.brief_names));
    /** @type {Type[]} */
    const types = readList(data.types, (row) => ({...readType(row), ...figures(row)}));
    /** @type {Thread[]} */
    const threads =
        readList(data.threads, (row) => ({...readThread(row, frames), ...figures(row)}));
    /** @type {(list: any[], ...wholes: Usage[]) => Bucket[]} */
    const readBuckets = (list, ...wholes) => readList(
        list,
        (row) =>
            ({...readMembers(zeros('from_size', 'to_size'), row), ...figures(row, ...wholes)}));
    /** @type {Site[]} */
    const sites = readList(data.sites, (row, index) => {
        const {usage, wholes} = figures(row);
        // A site's only part or bucket has the site's figures, which the data need not repeat.
        /** @type {(part: any) => Part} */
        const readPart = (part) => {
            const [thread, type] = [threads[part.thread || 0], types[part.type || 0]];
            const own = row.parts.length > 1 ? readUsage(part, total) : usage;
            return {thread, type, usage: own, wholes: [usage, thread.usage, type.usage]};
        };
        return {
            index,
            usage,
            wholes,
            stack: readStack(row.stack, frames),
            program: visibleText(row.program || ''),
            buckets: () =>
                readBuckets(row.buckets, usage)
                    .map((bucket, _, all) => all.length > 1 ? bucket : {...bucket, usage}),
            parts: () => readList(row.parts, readPart),
        };
    });
    /** @type {Line[]} */
    const lines = readList(additions.lines, (row) => {
        const own = readList(row.sites, (index) => sites[index]);
        const line = {...siteAsLine(own[0]), ...own.length > 1 && figures(row), sites: own};
        for (const site of own)
            Object.assign(site, {line, wholes: [line.usage, total]});
        return line;
    });
    const readMoment = (/** @type {any} */ row) => readMembers(zeros('time', 'bytes'), row);
    return {
        process: readMembers(NO_PROCESS, data),
        memory: readMembers(NO_MEMORY, data.memory),
        memory_at_mark: data.memory_at_mark ? readMembers(NO_MEMORY, data.memory_at_mark) : null,
        total,
        modules,
        frames,
        sites,
        lines,
        types,
        threads,
        buckets: readBuckets(data.buckets),
        timeline: readList(data.timeline, readMoment),
        peaks: readList(data.peaks, readMoment),
        /** @type {MappingSite[]} */
        mapping_sites: readList(
            data.mapping_sites,
            (row, index) => ({
                ...readMembers(zeros('mapped', 'resident', 'count', 'resident_change'), row),
                index,
                stack: readStack(row.stack, frames),
            })),
        scan: data.scan ? readScan(data.scan, data.holders, sites) : null,
        guards: data.guards ? readGuards(data.guards, frames) : null,
        host: data.host ? readHost(data.host) : null,
    };
}
