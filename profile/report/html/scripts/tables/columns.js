// The columns that the tables of sites, types and threads share.

/** @typedef {{usage: Usage}} HasUsage */

/** @param {Content} figure @param {number} part @param {number} whole */
function withBar(figure, part, whole) {
    const percent = whole > 0 ? Math.min(100, 100 * part / whole) : 0;
    const fill = part > 0 ? element('span', {style: `width: ${percent}%`}) : '';
    return element('span', {class: 'with-bar'}, figure, element('span', {class: 'bar'}, fill));
}

/** @param {Amount} amount @param {(bytes: number) => string} format */
function bytesCell({bytes, bytesMargin}, format = formatBytes) {
    if (bytesMargin === 0 && bytes === 0)
        return muted(NO_VALUE);
    if (bytesMargin === 0)
        return element('span', {title: countOf(bytes, 'byte')}, format(bytes));
    return element(
        'span', {title: `${formatCount(bytes)} ± ${formatCount(bytesMargin)} bytes`}, format(bytes),
        element('small', {}, formatMargin(bytesMargin, bytes, formatBytes)));
}

/** @param {Amount} amount */
function countCell(amount) {
    if (amount.count === 0)
        return muted(NO_VALUE);
    return element('span', {title: formatAllocations(amount)}, formatCount(amount.count));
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
        isMinor: true,
        key: (row) => value(row.usage),
        cell: (row) => value(row.usage) > 0 ? format(value(row.usage)) : muted(NO_VALUE),
    };
}

/**
 * @template Row
 * @param {Column<Row>} column
 * @returns {Column<Row>}
 */
function minor(column) {
    return {...column, isMinor: true};
}

/**
 * The bytes of one view.
 * @param {PartMeasure} measure
 * @param {Usage} [total] Adds a bar of its share.
 * @returns {Column<HasUsage>}
 */
function measureColumn(measure, total) {
    const column = bytesColumn(MEASURE_TITLES[measure], measure, total);
    if (measure === 'change') {
        column.cell = ({usage: {change}}) => element(
            'span', {class: change.bytes < 0 ? 'shrank' : 'grew'}, bytesCell(change, formatChange));
    }
    if (measure === 'unreachable' && total) {
        // Mending a direct leak frees the indirect ones behind it.
        column.hint = 'Direct leaks come first';
        column.key = ({usage}) => usage.unreachable.bytes +
            (usage.directlyUnreachable.bytes > 0 ? total.unreachable.bytes : 0);
    }
    return column;
}

/**
 * The chosen measure comes first, and is what a table is sorted by until a heading is pressed.
 * @param {Snapshot} snapshot
 * @param {PartMeasure} chosen
 * @returns {Column<HasUsage>[]}
 */
function usageColumns({total, process, scan}, chosen) {
    /** @type {[PartMeasure, boolean][]} */
    const measures = [
        ['live', true],
        ['atPeak', true],
        ['allocated', true],
        // Without a mark it would repeat the live bytes.
        ['change', process.markTime > 0],
        ['unreachable', scan !== null],
    ];
    const others = measures.filter(([measure, isKnown]) => isKnown && measure !== chosen);
    return [
        measureColumn(chosen, total),
        ...(chosen === 'unreachable' ? [bytesColumn('Directly', 'directlyUnreachable')] : []),
        minor(countColumn('Count', chosen)),
        ...others.map(([measure]) => minor(measureColumn(measure))),
    ];
}
