// The figures of the moment that is chosen in the chart of the heap over time.

const MOMENT_LINES_SHOWN = 3;

class MomentPanel {
    /** @param {Snapshot} snapshot @param {Store} store */
    constructor(snapshot, store) {
        this.snapshot = snapshot;
        this.store = store;
        /** @type {string?} */
        this.shownName = null;
        const isRecorded = snapshot.timeline.some(({bytes}) => bytes > 0);
        this.timeline = isRecorded ? new Timeline(snapshot, store) : null;
        if (!isRecorded)
            byId('timeline-chart').replaceWith(emptyNote('Nothing was recorded.'));
    }

    /** @param {string} name */
    show(name) {
        if (!this.timeline || name === this.shownName)
            return;
        this.shownName = name;
        this.timeline.choose(name);
        const {chosen, peak, end} = this.timeline;
        const time = formatSeconds(chosen.time);
        if (chosen === peak)
            this.showLargestLines(`the peak, ${time}`, 'at_peak');
        else if (chosen === end)
            this.showLargestLines(`the end, ${time}`, 'live');
        else
            this.showFigures(time, formatBytes(chosen.bytes), this.comparison(this.timeline));
    }

    /** @param {string} when @param {string} size @param {Content} figures */
    showFigures(when, size, figures) {
        byId('moment').replaceChildren(element('h3', {}, `At ${when}: ${size} live`), figures);
    }

    /** @param {string} when @param {PartMeasure} measure */
    showLargestLines(when, measure) {
        const {total, process} = this.snapshot;
        const lines = linesOf(this.snapshot.lines, measure);
        const table = linesTable(lines, this.snapshot, measure, 'Line', MOMENT_LINES_SHOWN);
        table.note.textContent = 'No site was recorded.';
        const isKnown = process.is_exact || lines.length > 0;
        this.showFigures(
            when, isKnown ? formatEstimate(total[measure]) : 'no sample was', table.element);
    }

    /** @param {Timeline} timeline */
    comparison({chosen, peak, end}) {
        const link = (/** @type {string} */ moment) =>
            linkButton(`the ${moment}`, () => this.store.change({moment}));
        const share = peak ? `That is ${formatShare(chosen.bytes, peak.bytes)} of the peak. ` : '';
        const change = `From then to the end: ${formatChange(end.bytes - chosen.bytes)}. `;
        return element(
            'p', {class: 'note'}, share, change, 'Sites are known only at ',
            ...(peak ? [link('peak'), ' and '] : []), link('end'), '.');
    }
}
