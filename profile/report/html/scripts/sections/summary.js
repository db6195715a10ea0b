// The top of the page: the process, its main figures, and how far to trust them.

// Below this the normal approximation behind a margin is poor.
const FEW_SAMPLES = 30;
// Three times the rate goes unsampled with probability exp(-3), which is 5%.
const UNSEEN_INTERVALS = 3;

/**
 * @param {string} title
 * @param {string} figure
 * @param {string} margin
 * @param {string} caption
 */
function summaryTile(title, figure, margin, caption) {
    return element(
        'div', {class: 'tile'}, element('dt', {}, title),
        element('dd', {class: 'figure'}, figure, ' ', element('small', {}, margin)),
        element('dd', {class: 'muted'}, caption));
}

/** @param {string} title @param {string} reason */
function unknownTile(title, reason) {
    return summaryTile(title, 'Unknown', '', reason);
}

/** @param {Snapshot} snapshot */
function summaryTiles({total, process, memory, memory_at_mark, peaks, scan}) {
    /**
     * @type {(title: string, amount: Amount, caption: string, format?: typeof formatBytes) =>
     *     HTMLElement}
     */
    const tile = (title, amount, caption, format = formatBytes) => {
        if (process.other_malloc)
            return unknownTile(title, 'another malloc');
        const isCounted = process.is_counted && [total.live, total.change].includes(amount);
        return process.is_exact || isCounted || amount.samples > 0 || amount.bytes !== 0 ?
            summaryTile(title, format(amount.bytes), formatBytesMargin(amount, format), caption) :
            unknownTile(title, 'none sampled');
    };
    const since = process.mark_time > 0 ? `the mark at ${formatSeconds(process.mark_time)}` :
                                          'the start; no mark set';
    const resident = memory_at_mark ?
        `${formatChange(memory.resident - memory_at_mark.resident)} since the mark` :
        `${formatShare(memory.live, memory.resident)} of it is live`;
    const tiles = [
        tile('Live', total.live, formatAllocations(total.live)),
        tile('Peak', total.at_peak, peaks[0] ? `at ${formatSeconds(peaks[0].time)}` : ''),
        tile('Allocated', total.allocated, formatAllocations(total.allocated)),
        tile('Growth', total.change, `since ${since}`, formatChange),
        process.is_from_core ? unknownTile('Resident', 'not in a core') :
                               summaryTile('Resident', formatBytes(memory.resident), '', resident),
    ];
    if (scan && !process.other_malloc) {
        const {bytes, chunks} = scan.unreachable;
        // The sites add up to the bytes that were asked for, where those are known.
        const leaked = total.unreachable.count > 0 ? total.unreachable : {...NOTHING, bytes};
        tiles.push(summaryTile(
            'Leaked', formatBytes(leaked.bytes), formatBytesMargin(leaked),
            `${chunks > 0 ? leakQualifier(scan) : ''} ${countOf(chunks, 'chunk')}`));
    }
    return tiles;
}

/** @param {Snapshot} snapshot */
function describeAccuracy({process, total}) {
    if (process.is_exact)
        return 'Every allocation was recorded.';
    if (total.allocated.samples === 0)
        return 'No allocation was sampled. PROFALLOC_SAMPLE_RATE=1 records them all.';
    const rate = process.sample_rate > 1 ? `, now one per ${formatBytes(process.sample_rate)}` : '';
    const rough = total.live.samples > 0 && total.live.samples < FEW_SAMPLES ?
        `, rough with only ${countOf(total.live.samples, 'live sample')}` :
        '';
    const unseen = !process.is_counted && process.sample_rate > 1 &&
            total.live.bytes_margin < process.sample_rate ?
        ` Up to ${formatBytes(UNSEEN_INTERVALS * process.sample_rate)} more can be live unseen.` :
        '';
    return `Estimated from ${countOf(total.allocated.samples, 'sample')}${rate}. ` +
        `± is the 95% margin${rough}.${unseen}`;
}

/**
 * What must be known before any figure.
 * @param {Snapshot} snapshot
 */
function summaryAlert({process, host}) {
    if (process.other_malloc)
        return `profalloc cannot see this program's heap: its malloc comes from ${
                   process.other_malloc}. ` +
            'Link the program without that allocator, or preload profalloc before it.';
    if (!host?.has_ended)
        return '';
    return `This process ${
        host.was_killed ? 'was killed for memory' : 'has ended'}. This is its last reading.`;
}

/** @param {ReturnType<typeof readScan>} scan */
function scanWarnings(scan) {
    const unmatched = scan.perhaps_ignored_bytes + scan.perhaps_not_ignored_bytes;
    const warnings = [];
    if (scan.unseen && scan.unreachable.chunks > 0)
        warnings.push(`These may be no leaks: the scan could not see ${scan.unseen}.`);
    if (scan.ignored.chunks > 0)
        warnings.push(
            `Set aside as ignored: ${unmatched > 0 ? 'about ' : ''}${formatChunks(scan.ignored)}.`);
    if (unmatched > 0)
        warnings.push(`${
            formatBytes(
                unmatched)} of these chunks have no stack for a rule to match; profile with --rate 1.`);
    return warnings;
}

/** @param {Snapshot} snapshot */
function summaryWarnings({process, scan}) {
    const {process_id, peak_process_id, has_gaps, lost_samples, lost_stacks, folded_samples} =
        process;
    const warnings = scan ? scanWarnings(scan) : [];
    if (process.is_from_core)
        warnings.push(
            'Read from a core, which cannot tell what was resident. Its time is the last that ' +
            'the library saw, so ages may be too low.');
    if (has_gaps)
        warnings.push('Sampling was off for a time. What was allocated then is in no figure.');
    if (lost_samples > 0)
        warnings.push(
            `Lost for want of memory, and in no figure: ${countOf(lost_samples, 'sample')}.`);
    if (lost_stacks > 0)
        warnings.push(`Counted under “${NO_STACK.name}”: ${countOf(lost_stacks, 'sample')}.`);
    if (folded_samples > 0)
        warnings.push(
            `Folded to save memory: ${
                countOf(folded_samples, 'freed sample')}. They are in every ` +
            'total, but have lost their thread, and some their outer frames.');
    if (peak_process_id > 0 && peak_process_id !== process_id)
        warnings.push(`The peak was reached before a fork, in process ${peak_process_id}.`);
    return warnings;
}

/** @param {Snapshot} snapshot */
function showSummary(snapshot) {
    const {process, sites, threads, scan, host} = snapshot;
    const taken = new Date((process.start_time + process.time) * 1000);
    const command = process.command.replace(/^\/\S*\//, '');
    document.title = `${command.split(' ')[0]} ${process.process_id} · heap profile`;
    byId('command').textContent = command || 'Heap profile';
    byId('command').title = process.command;
    byId('process').textContent = [
        `Process ${process.process_id}`,
        `${formatSeconds(process.time)} after its start`,
        taken.toLocaleString(undefined, {dateStyle: 'medium', timeStyle: 'long'}),
        countOf(sites.length, 'site'),
        countOf(threads.filter(({number}) => number !== null).length, 'thread'),
        ...(scan && scan.stopped_seconds > 0 ?
                [`stopped for ${formatSeconds(scan.stopped_seconds)} to be scanned`] :
                []),
    ].join(' · ');
    showText('alert', summaryAlert(snapshot));
    if (host?.cgroup_limit)
        showText(
            'cgroup',
            `Its cgroup uses ${formatBytes(host.cgroup_used)} of a limit of ` +
                `${formatBytes(host.cgroup_limit)} (${
                    formatShare(host.cgroup_used, host.cgroup_limit)}).`);
    document.body.classList.toggle('heap-unseen', process.other_malloc !== '');
    byId('tiles').append(...summaryTiles(snapshot));
    const badge = process.is_exact ? element('span', {class: 'badge exact'}, 'Exact') :
                                     element('span', {class: 'badge'}, 'Sampled');
    byId('accuracy').append(badge, ' ', describeAccuracy(snapshot));
    byId('warnings').append(...summaryWarnings(snapshot).map((text) => element('li', {}, text)));
}
