// The chart of live bytes over time, and the stacks that reached the peak.

const CHART = {
    height: 220,
    left: 68,
    right: 24,
    top: 22,
    bottom: 26,
    tickSpacing: 110
};

/**
 * Round values from 0 up to `most`, about `wanted` of them.
 * @param {number} most
 * @param {number} wanted
 * @param {number} unit In which they are round.
 */
function roundTicks(most, wanted, unit) {
    const rough = most / unit / wanted;
    const decade = Math.pow(10, Math.floor(Math.log10(rough)));
    const step = unit * decade * ([1, 2, 5].find((factor) => factor * decade >= rough) || 10);
    return Array.from({length: Math.floor(most / step) + 1}, (_, index) => index * step);
}

class Timeline {
    /** @param {Snapshot} snapshot */
    constructor({timeline, peaks, process}) {
        this.holder = byId('timeline-chart');
        /** @type {Moment?} */
        this.peak = peaks[0];
        this.markTime = process.markTime;
        // The peak may fall between two moments of the timeline.
        this.moments = [...timeline, ...peaks.slice(0, 1)].sort((a, b) => a.time - b.time);
        this.index = this.moments.length - 1;
        const [leastTime, leastBytes, headroom] = [1e-6, 8, 1.05];
        this.endTime = Math.max(process.time, this.moments[this.index].time, leastTime);
        this.topBytes =
            headroom * this.moments.reduce((most, {bytes}) => Math.max(most, bytes), leastBytes);
        this.cursor = svgElement('g', {class: 'cursor'});

        const leap = Math.ceil(this.moments.length / 10);
        bindKeys(this.holder, {
            ArrowLeft: () => this.point(this.index - 1),
            ArrowRight: () => this.point(this.index + 1),
            PageDown: () => this.point(this.index - leap),
            PageUp: () => this.point(this.index + leap),
            Home: () => this.point(0),
            End: () => this.point(Infinity),
        });
        this.holder.addEventListener('mousemove', (event) => this.pointAt(event));
        this.holder.setAttribute('aria-valuemax', String(this.index));
        onWidthChange(this.holder, () => this.draw());
        this.draw();
    }

    /** @param {number} time */
    x(time) {
        return CHART.left +
            time / this.endTime * (this.holder.clientWidth - CHART.left - CHART.right);
    }

    /** @param {number} bytes */
    y(bytes) {
        return CHART.top + (1 - bytes / this.topBytes) * (CHART.height - CHART.top - CHART.bottom);
    }

    axes() {
        const byteUnit = Math.pow(KIB, Math.floor(Math.log(this.topBytes) / Math.log(KIB)));
        const [timeUnit] = TIME_UNITS.find(([size]) => this.endTime >= 3 * size) || [1e-6];
        const timeTicks = Math.max(2, this.holder.clientWidth / CHART.tickSpacing);
        const levels =
            roundTicks(this.topBytes, 5, byteUnit)
                .flatMap(
                    (bytes) =>
                        [svgElement('path', {
                             class: 'grid',
                             d: `M${this.x(0)} ${this.y(bytes)}H${this.x(this.endTime)}`
                         }),
                         svgElement(
                             'text', {class: 'level', x: this.x(0) - 8, y: this.y(bytes) + 4},
                             formatBytes(bytes)),
        ]);
        const times =
            roundTicks(this.endTime, timeTicks, timeUnit)
                .map(
                    (time) => svgElement(
                        'text', {x: this.x(time), y: CHART.height - 6}, formatSeconds(time)));
        return [...levels, ...times];
    }

    markers() {
        const markers = [];
        if (this.markTime > 0) {
            const x = this.x(this.markTime);
            markers.push(
                svgElement('path', {class: 'mark', d: `M${x} ${CHART.top - 6}V${this.y(0)}`}),
                svgElement('text', {x, y: CHART.top - 11}, 'mark'));
        }
        if (this.peak) {
            const [x, y] = [this.x(this.peak.time), this.y(this.peak.bytes)];
            markers.push(
                svgElement('circle', {class: 'peak', cx: x, cy: y, r: 4}),
                svgElement('text', {x, y: y - 8}, 'peak'));
        }
        return markers;
    }

    draw() {
        const line =
            `M${this.moments.map(({time, bytes}) => `${this.x(time)} ${this.y(bytes)}`).join('L')}`;
        const area = `${line}V${this.y(0)}H${this.x(this.moments[0].time)}Z`;
        this.holder.replaceChildren(svgElement(
            'svg', {width: '100%', height: CHART.height}, ...this.axes(),
            svgElement('path', {class: 'area', d: area}),
            svgElement('path', {class: 'line', d: line}), ...this.markers(), this.cursor));
        this.point(this.index);
    }

    /** @param {MouseEvent} event */
    pointAt(event) {
        const x = event.clientX - this.holder.getBoundingClientRect().left;
        const distances = this.moments.map(({time}) => Math.abs(this.x(time) - x));
        this.point(
            distances.reduce((best, each, index) => each < distances[best] ? index : best, 0));
    }

    /** @param {number} index */
    point(index) {
        this.index = Math.max(0, Math.min(index, this.moments.length - 1));
        const {time, bytes} = this.moments[this.index];
        const reading = `${formatBytes(bytes)} live at ${formatSeconds(time)}`;
        this.cursor.replaceChildren(
            svgElement('path', {d: `M${this.x(time)} ${CHART.top}V${this.y(0)}`}),
            svgElement('circle', {cx: this.x(time), cy: this.y(bytes), r: 4}));
        byId('timeline-reading').textContent = reading;
        this.holder.setAttribute('aria-valuenow', String(this.index));
        this.holder.setAttribute('aria-valuetext', reading);
    }
}

/** @param {Snapshot} snapshot */
function showTimeline(snapshot) {
    const peaks = snapshot.peaks.flatMap(({time, site}) => site ? [{time, site}] : []);
    byId('peaks').hidden = peaks.length === 0;
    byId('peaks').append(new Table({
                             label: 'Sites that reached the peak',
                             rows: peaks,
                             columns: [
                                 {
                                     title: 'Site that reached the peak',
                                     isText: true,
                                     key: (row) => siteKey(row.site),
                                     cell: (row) => siteLabel(row.site)
                                 },
                                 {
                                     title: 'Held then',
                                     key: (row) => row.site.usage.atPeak.bytes,
                                     cell: (row) => bytesCell(row.site.usage.atPeak)
                                 },
                                 {
                                     title: 'Time',
                                     isAscending: true,
                                     key: (row) => row.time,
                                     cell: (row) => formatSeconds(row.time)
                                 },
                             ],
                             sortBy: 2,
                             pageSize: 3,
                             details: (row) => siteDetails(row.site, snapshot.process),
                             whenEmpty: '',
                         }).element);
    if (snapshot.timeline.length === 0 || snapshot.total.allocated.samples === 0) {
        byId('timeline-chart').replaceWith(emptyNote('Nothing was recorded.'));
        return null;
    }
    return new Timeline(snapshot);
}
