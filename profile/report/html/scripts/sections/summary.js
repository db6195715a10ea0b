// The top of the page: the process, its main figures, and how far to trust them.

// Below this the normal approximation behind a margin is poor.
const FEW_SAMPLES = 30;
// Three times the rate goes unsampled with probability exp(-3), which is 5%.
const UNSEEN_INTERVALS = 3;

/**
 * @param {string} title
 * @param {string} figure
 * @param {number} margin
 * @param {string} caption
 */
function summaryTile(title, figure, margin, caption) {
    const marginText = margin > 0 ? element('small', {}, `± ${formatBytes(margin)}`) : '';
    return element(
        'div', {class: 'tile'}, element('dt', {}, title),
        element('dd', {class: 'figure'}, figure, ' ', marginText),
        element('dd', {class: 'muted'}, caption));
}

/** @param {string} title @param {string} reason */
function unknownTile(title, reason) {
    return summaryTile(title, 'Unknown', 0, reason);
}

/** @param {Snapshot} snapshot */
function summaryTiles({total, process, memory, peaks, scan}) {
    /**
     * @type {(title: string, amount: Amount, caption: string, format?: typeof formatBytes) =>
     *     HTMLElement}
     */
    const tile = (title, {bytes, bytesMargin, samples}, caption, format = formatBytes) =>
        process.isExact || samples > 0 || bytes !== 0 ?
        summaryTile(title, format(bytes), bytesMargin, caption) :
        unknownTile(title, 'none sampled');
    const since = process.markTime > 0 ? `the mark at ${formatSeconds(process.markTime)}` :
                                         'the start; no mark set';
    const liveShare = `${formatShare(memory.live, memory.resident)} of it is live`;
    const tiles = [
        tile('Live', total.live, formatAllocations(total.live)),
        tile('Peak', total.atPeak, peaks[0] ? `at ${formatSeconds(peaks[0].time)}` : ''),
        tile('Allocated', total.allocated, formatAllocations(total.allocated)),
        tile('Growth', total.change, `since ${since}`, formatChange),
        process.isFromCore ? unknownTile('Resident', 'not in a core') :
                             summaryTile('Resident', formatBytes(memory.resident), 0, liveShare),
    ];
    if (scan) {
        const {bytes, chunks} = scan.unreachable;
        tiles.push(
            summaryTile('Leaked', formatBytes(bytes), 0, `exactly ${countOf(chunks, 'chunk')}`));
    }
    return tiles;
}

/** @param {Snapshot} snapshot */
function describeAccuracy({process, total}) {
    if (process.isExact)
        return 'Every allocation was recorded.';
    if (total.allocated.samples === 0)
        return 'No allocation was sampled. PROFALLOC_SAMPLE_RATE=1 records them all.';
    const rate = process.sampleRate > 1 ? `, now one per ${formatBytes(process.sampleRate)}` : '';
    const rough = total.live.samples > 0 && total.live.samples < FEW_SAMPLES ?
        `, rough with only ${countOf(total.live.samples, 'live sample')}` :
        '';
    const unseen = process.sampleRate > 1 && total.live.bytesMargin < process.sampleRate ?
        ` Up to ${formatBytes(UNSEEN_INTERVALS * process.sampleRate)} more can be live unseen.` :
        '';
    return `Estimated from ${countOf(total.allocated.samples, 'sample')}${rate}. ` +
        `± is the 95% margin${rough}.${unseen}`;
}

/** @param {Process} process */
function summaryWarnings(process) {
    const {id, peakProcessId, hasGaps, lostSamples, lostStacks, foldedSamples} = process;
    const warnings = [];
    if (process.isFromCore)
        warnings.push(
            'Read from a core, which cannot tell what was resident. Its time is the last that ' +
            'the library saw, so ages may be too low.');
    if (hasGaps)
        warnings.push('Sampling was off for a time. What was allocated then is in no figure.');
    if (lostSamples > 0)
        warnings.push(
            `Lost for want of memory, and in no figure: ${countOf(lostSamples, 'sample')}.`);
    if (lostStacks > 0)
        warnings.push(`Counted under “${NO_STACK.name}”: ${countOf(lostStacks, 'sample')}.`);
    if (foldedSamples > 0)
        warnings.push(
            `Folded to save memory: ${countOf(foldedSamples, 'freed sample')}. They are in every ` +
            'total, but have lost their thread, and some their outer frames.');
    if (peakProcessId > 0 && peakProcessId !== id)
        warnings.push(`The peak was reached before a fork, in process ${peakProcessId}.`);
    return warnings;
}

/** @param {Snapshot} snapshot */
function showSummary(snapshot) {
    const {process, sites, threads, scan} = snapshot;
    const taken = new Date((process.startTime + process.time) * 1000);
    const command = process.command.replace(/^\/\S*\//, '');
    document.title = `${command.split(' ')[0]} ${process.id} · heap profile`;
    byId('command').textContent = command || 'Heap profile';
    byId('command').title = process.command;
    byId('process').textContent = [
        `Process ${process.id}`,
        `${formatSeconds(process.time)} after its start`,
        taken.toLocaleString(undefined, {dateStyle: 'medium', timeStyle: 'long'}),
        countOf(sites.length, 'site'),
        countOf(threads.length, 'thread'),
        ...(scan && scan.stoppedSeconds > 0 ?
                [`stopped for ${formatSeconds(scan.stoppedSeconds)} to be scanned`] :
                []),
    ].join(' · ');
    byId('tiles').append(...summaryTiles(snapshot));
    const badge = process.isExact ? element('span', {class: 'badge exact'}, 'Exact') :
                                    element('span', {class: 'badge'}, 'Sampled');
    byId('accuracy').append(badge, ' ', describeAccuracy(snapshot));
    byId('warnings').append(...summaryWarnings(process).map((text) => element('li', {}, text)));
}
