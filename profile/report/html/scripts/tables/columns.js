// The columns that the tables of sites, types and threads share.

/** @param {Content} figure @param {number} part @param {number} whole */
function withBar(figure, part, whole) {
    const percent = whole > 0 ? Math.min(100, 100 * part / whole) : 0;
    const fill = part > 0 ? element('span', {style: `width: ${percent}%`}) : '';
    return element('span', {class: 'with-bar'}, figure, element('span', {class: 'bar'}, fill));
}

/** @param {Amount} amount @param {(bytes: number) => string} format */
function bytesCell({bytes, bytes_margin, ceiling}, format = formatBytes) {
    if (bytes_margin < 1 && bytes === 0)
        return muted(NO_VALUE);
    if (bytes_margin < 1)
        return element('span', {title: countOf(bytes, 'byte')}, format(bytes));
    return element(
        'span', {title: `${formatCount(bytes)} ± ${formatCount(bytes_margin)} bytes`},
        format(bytes), element('small', {}, formatMargin(bytes_margin, bytes, format, ceiling)));
}

/** @param {Amount} amount */
function countCell(amount) {
    if (amount.count === 0)
        return muted(NO_VALUE);
    return element('span', {title: formatAllocations(amount)}, formatCount(amount.count));
}

/**
 * A column that adds up.
 * @template Row
 * @param {string} title
 * @param {(rows: Row[]) => Amount} sum
 * @param {(amount: Amount) => Content} show
 * @param {'bytes' | 'count'} unit
 * @returns {Column<Row>}
 */
function summedColumn(title, sum, show = bytesCell, unit = 'bytes') {
    return {
        title,
        key: (row) => sum([row])[unit],
        cell: (row) => show(sum([row])),
        total: (rows) => show(sum(rows))
    };
}

/**
 * @template Row
 * @param {string} title
 * @param {(row: Row) => number} figure
 * @param {(figure: number) => Content} format
 * @returns {Column<Row>}
 */
function exactColumn(title, figure, format = (bytes) => bytesCell({...NOTHING, bytes})) {
    const total = (/** @type {Row[]} */ rows) =>
        format(rows.reduce((sum, row) => sum + figure(row), 0));
    return {title, key: figure, cell: (row) => total([row]), total};
}

/**
 * @param {string} title
 * @param {Measure} measure
 * @param {Usage} [total] Adds a bar of its share.
 * @returns {Column<HasUsage>}
 */
function bytesColumn(title, measure, total) {
    return summedColumn(title, (rows) => sumOfRows(rows, measure), (amount) => {
        if (measure === 'change')
            return element(
                'span', {class: amount.bytes < 0 ? 'shrank' : 'grew'},
                bytesCell(amount, formatChange));
        return total ? withBar(bytesCell(amount), amount.bytes, total[measure].bytes) :
                       bytesCell(amount);
    });
}

/** @param {string} title @param {Measure} measure @returns {Column<HasUsage>} */
function countColumn(title, measure) {
    return summedColumn(title, (rows) => sumOfRows(rows, measure), countCell, 'count');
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
    if (measure === 'unreachable' && total) {
        // Mending a direct leak frees the indirect ones behind it.
        column.hint = 'Direct leaks come first';
        column.key = ({usage}) => usage.unreachable.bytes +
            (usage.directly_unreachable.bytes > 0 ? total.unreachable.bytes : 0);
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
        ['at_peak', true],
        ['allocated', true],
        // Without a mark it would repeat the live bytes.
        ['change', process.mark_time > 0],
        ['unreachable', scan !== null],
    ];
    const others = measures.filter(([measure, isKnown]) => isKnown && measure !== chosen);
    /** @type {Column<HasUsage>} */
    const resident = exactColumn('Resident', ({usage}) => usage.live.bytes - usage.untouched);
    return [
        ...(chosen === 'live' && total.untouched > total.live.bytes / 2 ? [resident] : []),
        measureColumn(chosen, total),
        ...(chosen === 'unreachable' ? [bytesColumn('Directly', 'directly_unreachable')] : []),
        minor(countColumn('Count', chosen)),
        ...others.map(([measure]) => minor(measureColumn(measure))),
    ];
}
