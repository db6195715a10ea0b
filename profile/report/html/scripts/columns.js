// The columns that the tables of sites, types and threads share.

/** @typedef {{usage: Usage}} HasUsage */

/** @param {Content} figure @param {number} part @param {number} whole */
function withBar(figure, part, whole) {
    const percent = whole > 0 ? Math.min(100, 100 * part / whole) : 0;
    const fill = part > 0 ? element('span', {style: `width: ${percent}%`}) : '';
    return element('span', {class: 'with-bar'}, figure, element('span', {class: 'bar'}, fill));
}

/**
 * @param {string} text
 * @param {number} value
 * @param {number} margin
 * @param {string} title
 */
function figureCell(text, value, margin, title) {
    if (value === 0 && margin === 0)
        return muted(NO_VALUE);
    return element(
        'span', {title}, text, margin > 0 ? element('small', {}, formatMargin(margin, value)) : '');
}

/** @param {Amount} amount @param {(bytes: number) => string} format */
function bytesCell(amount, format = formatBytes) {
    const margin = amount.bytesMargin > 0 ? ` ± ${formatCount(amount.bytesMargin)}` : '';
    return figureCell(
        format(amount.bytes), amount.bytes, amount.bytesMargin,
        `${formatCount(amount.bytes)}${margin} bytes`);
}

/** @param {Amount} amount */
function countCell(amount) {
    return figureCell(formatCount(amount.count), amount.count, 0, formatAllocations(amount));
}

/**
 * @param {string} title
 * @param {Measure} measure
 * @param {Usage} [total] Adds a bar of its share.
 * @returns {Column<HasUsage>}
 */
function bytesColumn(title, measure, total) {
    const cell = (/** @type {Amount} */ amount) =>
        total ? withBar(bytesCell(amount), amount.bytes, total[measure].bytes) : bytesCell(amount);
    return {
        title,
        measure,
        key: (row) => row.usage[measure].bytes,
        cell: (row) => cell(row.usage[measure]),
    };
}

/** @param {string} title @param {Measure} measure @returns {Column<HasUsage>} */
function countColumn(title, measure) {
    return {
        title,
        key: (row) => row.usage[measure].count,
        cell: (row) => countCell(row.usage[measure]),
    };
}

/**
 * @param {string} title
 * @param {string} hint
 * @param {(usage: Usage) => number} value
 * @param {(value: number) => string} format
 * @returns {Column<HasUsage>}
 */
function plainColumn(title, hint, value, format) {
    return {
        title,
        hint,
        key: (row) => value(row.usage),
        cell: (row) => value(row.usage) > 0 ? format(value(row.usage)) : muted(NO_VALUE),
    };
}

/**
 * Live bytes come first.
 * @param {Snapshot} snapshot
 * @returns {Column<HasUsage>[]}
 */
function usageColumns({total, process}) {
    /** @type {Column<HasUsage>} */
    const growth = {
        title: 'Growth',
        measure: 'change',
        hint: 'Live now minus live at the mark',
        key: (row) => row.usage.change.bytes,
        cell: ({usage: {change}}) => element(
            'span', {class: change.bytes < 0 ? 'shrank' : 'grew'}, bytesCell(change, formatChange)),
    };
    return [
        bytesColumn('Live', 'live', total),
        countColumn('Live count', 'live'),
        bytesColumn('At peak', 'atPeak'),
        bytesColumn('Allocated', 'allocated'),
        countColumn('Allocations', 'allocated'),
        // Without a mark it would repeat the live bytes.
        ...(process.markTime > 0 ? [growth] : []),
    ];
}

/**
 * What a table with a name and then usageColumns is sorted by at first.
 * @param {Snapshot} snapshot
 */
function firstSortColumn({total}) {
    const [live, allocated] = [1, 4];
    return total.live.bytes > 0 ? live : allocated;
}
