// Reads what a scan for pointers found: the leaks' totals and the tree of holders.

/**
 * @typedef {{bytes: number, chunks: number}} ChunkCount In usable bytes, and exact.
 * @typedef {{offset: number, address: string, size: number, name: string}} ChainStep
 * @typedef {ChunkCount & {kind: string, name: string, shares: Map<Site, Amount>,
 *     chain: ChainStep[], holders: Holder[], root: Holder?}} Holder `root` is null at the top.
 */

/** @param {any} data @param {Site[]} sites @param {Holder?} root @returns {Holder} */
function readHolder(data, sites, root) {
    const {kind, name, retained, chunks} =
        readMembers({kind: '', name: '', retained: 0, chunks: 0}, data);
    /** @type {(share: any) => [Site, Amount]} */
    const readShare = ({site = 0, amount}) => [sites[site], readMembers(NOTHING, amount)];
    const step = {offset: 0, address: '', size: 0, name: ''};
    /** @type {Holder} */
    const holder = {
        kind,
        name: name || kind,
        bytes: retained,
        chunks,
        root,
        holders: [],
        shares: new Map(readList(data.shares, readShare)),
        chain: readList(data.chain, (row) => readMembers(step, row)),
    };
    holder.holders = readList(data.holders, (inner) => readHolder(inner, sites, root || holder));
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
    };
    const holdersAsSites = holders.flatMap((holder) => holderAsSites(holder, []));
    return {...readMembers(defaults, data), holders, holdersAsSites};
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
