// Unpacks what a scan for pointers found: the leaks' totals and the tree of holders.

/**
 * @typedef {{bytes: number, chunks: number}} ChunkCount In usable bytes, and exact.
 * @typedef {{offset: number, address: string, size: number, name: string}} ChainStep
 * @typedef {ChunkCount & {kind: string, name: string, shares: Map<Site, Amount>,
 *     chain: ChainStep[], holders: Holder[], root: Holder?}} Holder `root` is null at the top.
 * @typedef {{stoppedSeconds: number, unreachable: ChunkCount, directlyUnreachable: ChunkCount,
 *     holders: Holder[], holdersAsSites: Site[]}} Scan
 */

/** @param {number[]} packed @returns {ChunkCount} */
function unpackChunkCount([bytes = 0, chunks = 0]) {
    return {bytes, chunks};
}

/** @param {any[]} packed @returns {ChainStep} */
function unpackStep([offset, address, size, name]) {
    return {offset, address, size, name: visibleText(name || '')};
}

/** @param {any[]} packed @param {Site[]} sites @param {Holder?} root @returns {Holder} */
function unpackHolder([kind, name, bytes, chunks, shares, chain, holders], sites, root) {
    /** @type {(share: any[]) => [Site, Amount]} */
    const unpackShare = ([site, amount]) => [sites[site], unpackAmount(amount)];
    /** @type {Holder} */
    const holder = {
        kind: visibleText(kind),
        name: visibleText(name || kind),
        bytes,
        chunks,
        shares: new Map(shares.map(unpackShare)),
        chain: chain.map(unpackStep),
        holders: [],
        root,
    };
    for (const inner of holders)
        holder.holders.push(unpackHolder(inner, sites, root || holder));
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
        [{routine, file: '', line: 0, offset: 0, isInlined: false, isNamed: true}, ...above];
    const stack = {frames, origin: 0, isTruncated: false, isFolded: false, isTooDeep: false};
    const bytes = holder.holders.reduce((rest, inner) => rest - inner.bytes, holder.bytes);
    const usage = {...sumOfUsages([]), retained: {...NOTHING, bytes: Math.max(0, bytes)}};
    return [
        {index: 0, stack, usage, unseen: NOTHING, buckets: () => [], parts: []},
        ...holder.holders.flatMap((inner) => holderAsSites(inner, frames)),
    ];
}

/** @param {any[]} packed @param {Site[]} sites @returns {Scan} */
function unpackScan([stoppedSeconds, unreachable, directlyUnreachable, packedHolders], sites) {
    /** @type {Holder[]} */
    const holders =
        packedHolders.map((/** @type {any[]} */ packed) => unpackHolder(packed, sites, null));
    return {
        stoppedSeconds,
        unreachable: unpackChunkCount(unreachable),
        directlyUnreachable: unpackChunkCount(directlyUnreachable),
        holders,
        holdersAsSites: holders.flatMap((holder) => holderAsSites(holder, [])),
    };
}
