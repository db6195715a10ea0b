// The views: what each measures, which one a report opens on, and what each says of itself.

/**
 * `zoomKey` is the field of the state that holds the view's zoom.
 * @typedef {{name: string, title: string, measure: PartMeasure | 'retained', noun: string,
 *     zoomKey: 'zoom' | 'holder'}} View
 */

/** @type {View[]} */
const HEAP_VIEWS = [
    {name: 'live', title: 'Live', measure: 'live', noun: 'live', zoomKey: 'zoom'},
    {name: 'peak', title: 'Peak', measure: 'at_peak', noun: 'live at the peak', zoomKey: 'zoom'},
    {
        name: 'allocated',
        title: 'Allocated',
        measure: 'allocated',
        noun: 'allocated',
        zoomKey: 'zoom'
    },
    {name: 'growth', title: 'Growth', measure: 'change', noun: 'growth', zoomKey: 'zoom'},
];
/** @type {View[]} */
const SCAN_VIEWS = [
    {name: 'leaked', title: 'Leaked', measure: 'unreachable', noun: 'leaked', zoomKey: 'zoom'},
    {name: 'holders', title: 'Holders', measure: 'retained', noun: 'retained', zoomKey: 'holder'},
];

/** @type {Record<PartMeasure, string>} */
const MEASURE_TITLES = {
    live: 'Live',
    at_peak: 'At peak',
    allocated: 'Allocated',
    change: 'Growth',
    unreachable: 'Leaked',
};

// With less than this share of its peak still live, the peak is the finding.
const LEFTOVER_SHARE = 0.5;

/** @param {Snapshot} snapshot */
function viewsOf({scan}) {
    return scan ? [...HEAP_VIEWS, ...SCAN_VIEWS] : HEAP_VIEWS;
}

/** @param {Snapshot} snapshot */
function firstView({total, scan, sites, memory_at_mark}) {
    /** @type {(measure: Measure) => boolean} */
    const hasSites = (measure) => sites.some(({usage}) => usage[measure].bytes > 0);
    if (scan)
        return scan.unreachable.chunks > 0 ? 'leaked' : 'holders';
    if (memory_at_mark && hasSites('change'))
        return 'growth';
    if (hasSites('live') && total.live.bytes >= LEFTOVER_SHARE * total.at_peak.bytes)
        return 'live';
    if (hasSites('at_peak'))
        return 'peak';
    return !hasSites('live') && hasSites('allocated') ? 'allocated' : 'live';
}

/**
 * All that the view could draw, whether or not it has bytes there.
 * @param {Snapshot} snapshot
 * @param {View} view
 */
function sitesOfView({scan, sites}, view) {
    return scan && view.measure === 'retained' ? scan.holdersAsSites : sites;
}

/**
 * Why a view has nothing to draw. Only an exact report can say that there is nothing.
 * @param {Snapshot} snapshot
 * @param {View} view
 */
function describeEmptyView({process, scan}, {measure}) {
    if (measure === 'retained')
        return 'No live chunk is reachable.';
    if (scan && measure === 'unreachable' && scan.unreachable.chunks === 0)
        return scan.ignored.chunks > 0 ? 'No leak was found but those that were ignored.' :
                                         'No leak was found: every live chunk is reachable.';
    const [exact, sampled] = {
        live: ['Nothing is live.', 'No live allocation was sampled.'],
        at_peak: ['No peak was recorded.', 'No allocation of the peak was sampled.'],
        allocated: ['No allocation was recorded.', 'No allocation was sampled.'],
        change: ['No site has grown or shrunk.', 'No change was sampled.'],
        unreachable: ['No leaked chunk was recorded.', 'No leaked chunk was sampled.'],
    }[measure];
    const isCounted = process.is_counted && measure === 'live';
    return process.is_exact || isCounted ? exact :
                                           `${sampled} PROFALLOC_SAMPLE_RATE=1 records them all.`;
}

/**
 * What a reader must know of a scan's views; nothing for the others.
 * @param {Snapshot} snapshot
 * @param {View} view
 */
function explainView({scan, process}, {measure}) {
    if (measure === 'retained')
        return 'Each box retains what would be unreachable without it, in exact usable bytes.' +
            (scan?.field_advice ? ` To name the fields, ${scan.field_advice}.` : '');
    if (!scan || measure !== 'unreachable' || scan.unreachable.chunks === 0)
        return '';
    const {unreachable, directly_unreachable} = scan;
    const rest = directly_unreachable.chunks < unreachable.chunks ?
        `: ${formatChunks(directly_unreachable)} directly, and the rest only through those` :
        '';
    return `In usable bytes, ${leakQualifier(scan)} ${formatChunks(unreachable)} leaked${rest}. ` +
        `Sites are ${process.is_exact ? '' : 'estimated, '}in the bytes that they asked for.`;
}
