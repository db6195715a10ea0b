// Reads what a scan for pointers found: the leaks' totals and the tree of holders.

/**
 * @typedef {{bytes: number, chunks: number}} ChunkCount In usable bytes, and exact.
 * @typedef {{offset: number, address: string, size: number, name: string, field: string}} ChainStep
 * @typedef {ChunkCount & {kind: string, name: string, shares: Map<Site, Amount>,
 *     chain: ChainStep[], holders: Holder[], root: Holder?, type: string, path: string}} Holder
 *     `root` is null at the top.
 * @typedef {ChunkCount & {name: string, count: number}} Cycle
 */

/** @param {string} name @param {boolean} isGuess */
function withDoubt(name, isGuess) {
    return isGuess ? `probably ${name}` : name;
}

/**
 * As in the text report, a level that is nine tenths of the one above gives way to those below it,
 * if it is a site or a size, or a type whose fields follow.
 * @param {Holder} holder
 * @param {number} bytesAbove
 */
function withoutIdleLevel(holder, bytesAbove) {
    const {kind, bytes, holders} = holder;
    const isIdle = holders.length > 0 && kind !== 'field' && bytes >= 0.9 * bytesAbove &&
        (kind === 'site' || kind === 'size' || holders[0].kind === 'field');
    return isIdle ? holders : [holder];
}

/** @param {any} data @returns {Cycle} */
function readCycle(data) {
    const {path, is_guess, count, leaked} =
        readMembers({path: '', is_guess: false, count: 0, leaked: zeros('bytes', 'chunks')}, data);
    return {name: withDoubt(path, is_guess), count, ...leaked};
}

/** @param {any} data @param {Site[]} sites @param {Holder?} root @returns {Holder} */
function readHolder(data, sites, root) {
    const {kind, name, type, path, is_guess, retained, chunks} = readMembers(
        {kind: '', name: '', type: '', path: '', is_guess: false, retained: 0, chunks: 0}, data);
    /** @type {(share: any) => [Site, Amount]} */
    const readShare = ({site = 0, amount}) => [sites[site], readMembers(NOTHING, amount)];
    const step = {offset: 0, address: '', size: 0, name: '', field: ''};
    /** @type {Holder} */
    const holder = {
        kind,
        name: withDoubt(name || kind, is_guess),
        type,
        path,
        bytes: retained,
        chunks,
        root,
        holders: [],
        shares: new Map(readList(data.shares, readShare)),
        chain: readList(data.chain, (row) => readMembers(step, row)),
    };
    holder.holders = readList(data.holders, (inner) => readHolder(inner, sites, root || holder))
                         .flatMap((inner) => withoutIdleLevel(inner, retained));
    return holder;
}

/**
 * The flame graph draws sites. So each holder becomes one, whose stack is the holders above it,
 * and whose bytes are those that no holder below it accounts for.
 * @param {Holder} holder
 * @param {Frame[]} above
 * @returns {Site[]}
 */
function holderAsSites(holder, above) {
    const routine = addRoutine(holder.name);
    routine.holder = holder;
    const frames =
        [{routine, file: '', line: 0, offset: 0, is_inlined: false, isNamed: true}, ...above];
    const bytes = holder.holders.reduce((rest, inner) => rest - inner.bytes, holder.bytes);
    const usage = {...NO_USAGE, retained: {...NOTHING, bytes: Math.max(0, bytes)}};
    return [
        {
            index: 0,
            stack: {frames, origin: 0},
            usage,
            wholes: [],
            buckets: () => [],
            parts: () => []
        },
        ...holder.holders.flatMap((inner) => holderAsSites(inner, frames)),
    ];
}

/** @param {any} data @param {any[]} roots @param {Site[]} sites */
function readScan(data, roots, sites) {
    const holders = readList(roots, (root) => readHolder(root, sites, null));
    const none = zeros('bytes', 'chunks');
    const defaults = {
        ...zeros('stopped_seconds', 'perhaps_ignored_bytes', 'perhaps_not_ignored_bytes'),
        unreachable: none,
        directly_unreachable: none,
        ignored: none,
        has_cleared_chunks: false,
        unseen: '',
        field_advice: '',
    };
    const holdersAsSites = holders.flatMap((holder) => holderAsSites(holder, []));
    return {
        ...readMembers(defaults, data),
        holders,
        holdersAsSites,
        cycles: readList(data.cycles, readCycle)
    };
}

/**
 * How the total of leaks stands to the truth.
 * @param {ReturnType<typeof readScan>} scan
 */
function leakQualifier(scan) {
    if (scan.unseen)
        return 'perhaps';
    if (scan.perhaps_ignored_bytes + scan.perhaps_not_ignored_bytes > 0)
        return 'about';
    return scan.has_cleared_chunks ? 'exactly' : 'at least';
}
