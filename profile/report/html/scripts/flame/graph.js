// The flame graph's state and its controls: view, direction, zoom, selection and search.

/** @type {Partial<Record<Measure, {noun: string, whenEmpty: string}>>} */
const FLAME_VIEWS = {
    live: {noun: 'live', whenEmpty: 'Nothing is live.'},
    atPeak: {noun: 'live at the peak', whenEmpty: 'No peak was recorded.'},
    allocated: {noun: 'allocated', whenEmpty: 'No allocation was recorded.'},
    change: {noun: 'growth', whenEmpty: 'No site has grown or shrunk.'},
};

class FlameGraph {
    /**
     * @param {Snapshot} snapshot
     * @param {(label: string, sites: Site[], measure: Measure) => void} listSites
     */
    constructor(snapshot, listSites) {
        this.snapshot = snapshot;
        this.canvas = new FlameCanvas(snapshot);
        this.controls = byIdOfKind('flame-controls', HTMLFormElement);
        this.searchBox = byIdOfKind('flame-search', HTMLInputElement);
        if (snapshot.total.live.bytes === 0 && snapshot.total.allocated.bytes > 0)
            this.controls.view.value = 'allocated';
        this.root = CallNode.rootOf(snapshot.sites, this.chosenShape());
        this.zoom = this.root;
        this.selected = this.root;
        /** @type {CallNode?} */
        this.hovered = null;
        /** @type {TreeSearch?} */
        this.search = null;

        this.bindControls();
        this.bindPointer();
        this.bindKeyboard();
        byId('flame-list').addEventListener('click', () => {
            const {routine, sites, shape} = this.selected;
            listSites(routine.name, sites, shape.measure);
        });
        this.runSearch();
    }

    /** @returns {TreeShape} */
    chosenShape() {
        const {view, direction} = this.controls;
        return {measure: view.value, isInverted: direction.value === 'inverted'};
    }

    bindControls() {
        this.controls.addEventListener('change', (event) => {
            if (event.target !== this.searchBox)
                this.reshape();
        });
        this.searchBox.addEventListener('input', () => this.runSearch());
        bindKeys(this.searchBox, {
            Enter: () => this.zoomTo(this.search && this.search.nextMatch()),
            Escape: () => {
                this.searchBox.value = '';
                this.runSearch();
                this.canvas.window.focus();
            },
        });
        byId('flame-reset').addEventListener('click', () => this.zoomTo(this.root));
        onWidthChange(this.canvas.window, () => this.redraw());
    }

    bindPointer() {
        const canvas = this.canvas.canvas;
        canvas.addEventListener('click', (event) => this.zoomTo(this.canvas.nodeAt(event)));
        canvas.addEventListener('mousemove', (event) => this.hover(this.canvas.nodeAt(event)));
        canvas.addEventListener('mouseleave', () => this.hover(null));
    }

    bindKeyboard() {
        bindKeys(this.canvas.window, {
            ArrowUp: () => this.select(this.selected.parent),
            ArrowDown: () =>
                this.select(this.zoom.path[this.selected.depth + 1] || this.selected.children[0]),
            ArrowLeft: () => this.select(this.neighbour(-1)),
            ArrowRight: () => this.select(this.neighbour(1)),
            Enter: () => this.zoomTo(this.selected),
            ' ': () => this.zoomTo(this.selected),
            Backspace: () => this.zoomTo(this.zoom.parent),
            Escape: () => this.zoomTo(this.root),
        });
    }

    /**
     * Shows the view that is `number`th in the controls, if there is one.
     * @param {number} number
     */
    chooseView(number) {
        const choice = this.controls.view[number - 1];
        if (choice)
            choice.click();
    }

    /** Builds the tree that the controls ask for, keeping the zoom where it still exists. */
    reshape() {
        const shape = this.chosenShape();
        const isSameDirection = shape.isInverted === this.root.shape.isInverted;
        this.root = CallNode.rootOf(this.snapshot.sites, shape);
        this.zoom = isSameDirection ? this.root.follow(this.zoom) : this.root;
        this.selected = this.zoom;
        this.hovered = null;
        this.runSearch();
        this.canvas.reveal(this.zoom, Infinity);
    }

    runSearch() {
        const matches = parseSearch(this.searchBox.value);
        this.search = matches && new TreeSearch(this.root, this.snapshot.frames, matches);
        byId('flame-matches').textContent = this.search ? this.describeSearch(this.search) : '';
        this.redraw();
    }

    /** @param {CallNode?} node */
    zoomTo(node) {
        if (!node)
            return;
        this.zoom = this.selected = node;
        this.hovered = null;
        this.redraw();
        this.canvas.reveal(node, Infinity);
    }

    /** @param {CallNode?} node */
    select(node) {
        if (!node)
            return;
        this.selected = node;
        this.hovered = null;
        // Nothing is drawn under a box that is too narrow to draw, so go in to where it shows.
        if (node.parent && this.canvas.boxOf(node.parent).width < NARROWEST_BOX) {
            this.zoom = node.parent;
            this.redraw();
        }
        this.canvas.reveal(node, 2);
        this.showSelection();
    }

    /** @param {CallNode?} node */
    hover(node) {
        if (node !== this.hovered) {
            this.hovered = node;
            this.canvas.canvas.style.cursor = node ? 'pointer' : '';
            this.showSelection();
        }
    }

    /**
     * The next sibling, however narrow, or else the next box in the row.
     * @param {number} direction
     * @returns {CallNode?}
     */
    neighbour(direction) {
        const node = this.selected;
        if (!node.parent || node.depth <= this.zoom.depth)
            return null;
        const siblings = node.parent.children;
        const beyond = (this.canvas.rows[node.depth] || [])
                           .map((box) => box.node)
                           .filter((other) => (other.start - node.start) * direction > 0);
        return siblings[siblings.indexOf(node) + direction] ||
            beyond[direction > 0 ? 0 : beyond.length - 1];
    }

    get view() {
        return /** @type {{noun: string, whenEmpty: string}} */ (
            FLAME_VIEWS[this.root.shape.measure]);
    }

    redraw() {
        const isEmpty = this.root.width === 0;
        byId('flame-body').hidden = isEmpty;
        byId('flame-empty').hidden = !isEmpty;
        byId('flame-empty').textContent = this.view.whenEmpty;
        byId('flame-reset').setAttribute('aria-disabled', String(this.zoom === this.root));
        if (isEmpty)
            return;
        this.canvas.layOut(this.zoom, this.search);
        this.showLegend();
        this.showSelection();
    }

    showLegend() {
        const {colouredModules} = this.canvas;
        const entries = colouredModules.map(({name}, rank) => [`module-${rank}`, name]);
        if (this.snapshot.modules.length > entries.length)
            entries.push([`module-${MODULE_COLOURS - 1}`, 'others']);
        const since = this.snapshot.process.markTime > 0 ? 'the mark' : 'the start';
        const changes = [['grew-fill', `grew since ${since}`], ['shrank-fill', 'shrank']];
        const shown = this.root.shape.measure === 'change' ? changes : entries;
        byId('flame-legend')
            .replaceChildren(...shown.map(
                ([colour, name]) =>
                    element('li', {title: name}, swatch(`var(--${colour})`), name)));
    }

    showSelection() {
        const node = this.hovered || this.selected;
        const {name, file, module} = node.routine;
        const place = [file, module ? module.name : ''].filter(Boolean).join(' · ');
        byId('flame-name').replaceChildren(element('code', {}, name), ' ', muted(place));
        byId('flame-figures').textContent = this.describeNode(node);
        this.canvas.outlined = [this.selected, node].filter((each) => each !== this.root);
        this.canvas.paint();
    }

    /** @param {CallNode} node */
    describeNode({sites, width, shrank, shape}) {
        const sum = sumOfSites(sites, shape.measure);
        const count = countOf(sites.length, 'site');
        if (shape.measure === 'change') {
            return `${formatEstimate(sum, formatChange)} · grew ${formatBytes(width - shrank)}, ` +
                `shrank ${formatBytes(shrank)} · ${count}`;
        }
        return `${formatEstimate(sum)} ${this.view.noun} · ` +
            `${formatShare(width, this.root.width)} · ${formatAllocations(sum)} · ${count}`;
    }

    /** @param {TreeSearch} search */
    describeSearch({sites, width}) {
        if (sites.length === 0)
            return 'No match';
        const {measure} = this.root.shape;
        const bytes = sumOfSites(sites, measure).bytes;
        const size = measure === 'change' ?
            formatChange(bytes) :
            `${formatBytes(bytes)} (${formatShare(width, this.root.width)})`;
        return `${size} in ${countOf(sites.length, 'site')}`;
    }
}
