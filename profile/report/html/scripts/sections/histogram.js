// The histograms of allocation sizes, for the whole heap or for one site.

/** @param {Bucket} bucket */
function bucketName({from_size: from, to_size: to}) {
    if (to > Number.MAX_SAFE_INTEGER)
        return `over ${formatBytes(from - 1)}`;
    return from <= 1 ? `up to ${formatBytes(to)}` : `${formatBytes(from)} – ${formatBytes(to)}`;
}

/**
 * Four histograms side by side, from the first bucket in use to the last.
 * @param {Bucket[]} buckets
 */
function histogramTable(buckets) {
    const inUse = buckets.map(({usage: {live, allocated}}) => live.count + allocated.count > 0);
    const rows = buckets.slice(inUse.indexOf(true), inUse.lastIndexOf(true) + 1);
    /**
     * @type {(title: string, measure: 'live' | 'allocated', unit: 'bytes' | 'count') =>
     *     Column<Bucket>}
     */
    const column = (title, measure, unit) => {
        const figure = unit === 'bytes' ? bytesCell : countCell;
        const most = Math.max(...rows.map(({usage}) => usage[measure][unit]));
        return {
            ...summedColumn(
                title, (some) => sumOfRows(some, measure),
                (amount) => withBar(figure(amount), amount[unit], most), unit),
            total: (all) => withBar(figure(sumOfRows(all, measure)), 0, 0),
        };
    };
    const table = new Table({
        label: 'Sizes',
        rows,
        columns: [
            {title: 'Size', isText: true, key: (bucket) => bucket.from_size, cell: bucketName},
            column('Allocations', 'allocated', 'count'),
            column('Allocated', 'allocated', 'bytes'),
            column('Live count', 'live', 'count'),
            column('Live', 'live', 'bytes'),
        ],
        sortBy: 0,
        pageSize: rows.length,
        whenEmpty: 'No allocation was recorded.',
    });
    table.element.classList.add('histogram');
    return table.element;
}
