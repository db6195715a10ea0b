// The chart of live bytes over time. Pointing reads a moment, and a click chooses it.

// Within this many pixels the pointer takes the peak or the end, whose sites are known.
const SNAP_DISTANCE = 6;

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
    /** @param {Snapshot} snapshot @param {Store} store */
    constructor({timeline, peaks, process}, store) {
        this.holder = byId('timeline-chart');
        /** @type {Moment?} */
        this.peak = peaks[0];
        this.end = timeline[timeline.length - 1];
        this.mark_time = process.mark_time;
        // The peak may fall between two moments of the timeline.
        const others = timeline.filter(
            (moment) => moment === this.end || !this.peak || moment.time !== this.peak.time);
        this.moments = [...peaks.slice(0, 1), ...others].sort((a, b) => a.time - b.time);
        this.chosen = this.peak || this.end;
        this.index = this.moments.length - 1;
        const [leastTime, leastBytes, headroom] = [1e-6, 8, 1.05];
        this.endTime = Math.max(process.time, this.moments[this.index].time, leastTime);
        this.topBytes =
            headroom * this.moments.reduce((most, {bytes}) => Math.max(most, bytes), leastBytes);
        this.cursor = svgElement('g', {class: 'cursor'});
        this.choice = svgElement('g', {class: 'choice'});

        const leap = Math.ceil(this.moments.length / 10);
        const choose = () => store.change({moment: this.nameOf(this.moments[this.index])});
        bindKeys(this.holder, {
            Enter: choose,
            ArrowLeft: () => this.point(this.index - 1),
            ArrowRight: () => this.point(this.index + 1),
            PageDown: () => this.point(this.index - leap),
            PageUp: () => this.point(this.index + leap),
            Home: () => this.point(0),
            End: () => this.point(Infinity),
        });
        this.holder.addEventListener('mousemove', (event) => this.pointAt(event));
        this.holder.addEventListener('click', (event) => {
            this.pointAt(event);
            choose();
        });
        this.holder.setAttribute('aria-valuemax', String(this.index));
        onWidthChange(this.holder, () => this.draw());
        this.draw();
    }

    /**
     * What the page's state calls a moment.
     * @param {Moment} moment
     */
    nameOf(moment) {
        return moment === this.peak ? 'peak' : moment === this.end ? 'end' : String(moment.time);
    }

    /** @param {string} name */
    choose(name) {
        const named = this.moments.find((moment) => this.nameOf(moment) === name);
        this.chosen = named || this.peak || this.end;
        this.index = this.moments.indexOf(this.chosen);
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
        if (this.mark_time > 0) {
            const x = this.x(this.mark_time);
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
            svgElement('path', {class: 'line', d: line}), ...this.markers(), this.choice,
            this.cursor));
        this.choice.replaceChildren(...this.crosshair(this.chosen));
        this.point(this.index);
    }

    /** @param {MouseEvent} event */
    pointAt(event) {
        const x = event.clientX - this.holder.getBoundingClientRect().left;
        const distances = this.moments.map(
            (moment) => Math.abs(this.x(moment.time) - x) -
                (moment === this.peak || moment === this.end ? SNAP_DISTANCE : 0));
        this.point(distances.indexOf(Math.min(...distances)));
    }

    /** @param {Moment} moment */
    crosshair({time, bytes}) {
        return [
            svgElement('path', {d: `M${this.x(time)} ${CHART.top}V${this.y(0)}`}),
            svgElement('circle', {cx: this.x(time), cy: this.y(bytes), r: 4}),
        ];
    }

    /** @param {number} index */
    point(index) {
        this.index = Math.max(0, Math.min(index, this.moments.length - 1));
        const {time, bytes} = this.moments[this.index];
        const reading = `${formatBytes(bytes)} live at ${formatSeconds(time)}`;
        this.cursor.replaceChildren(...this.crosshair({time, bytes}));
        byId('timeline-reading').textContent = reading;
        this.holder.setAttribute('aria-valuenow', String(this.index));
        this.holder.setAttribute('aria-valuetext', reading);
    }
}
