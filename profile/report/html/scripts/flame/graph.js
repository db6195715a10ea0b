// The flame graph's pointer and keys. They change the page's zoom, or only which box is described.

class FlameGraph {
    /** @param {Scope} scope @param {Store} store */
    constructor(scope, store) {
        this.scope = scope;
        this.store = store;
        this.canvas = new FlameCanvas(scope.snapshot);
        this.selected = scope.zoom;
        /** @type {CallNode?} */
        this.hovered = null;
        this.bindControls();
        this.bindPointer();
        this.bindKeyboard();
    }

    bindControls() {
        bindKeys(byId('flame-search'), {
            Enter: () => this.zoomTo(this.scope.search && this.scope.search.nextMatch()),
            Escape: () => {
                // An empty graph is hidden, and takes no focus.
                byId('flame-search').blur();
                this.canvas.window.focus();
            },
        });
        for (const id of ['flame-reset', 'sites-scope'])
            byId(id).addEventListener('click', () => this.changeZoom(this.scope.root));
        byId('flame-list').addEventListener('click', () => {
            const zoom = this.selected === this.scope.zoom ?
                {} :
                {[this.scope.view.zoomKey]: this.selected.address};
            this.store.goTo('sites', {by: 'stack', ...zoom});
        });
        onWidthChange(this.canvas.window, () => this.redraw());
    }

    bindPointer() {
        const canvas = this.canvas.canvas;
        canvas.addEventListener('click', (event) => this.zoomTo(this.canvas.nodeAt(event)));
        canvas.addEventListener('mousemove', (event) => this.hover(this.canvas.nodeAt(event)));
        canvas.addEventListener('mouseleave', () => this.hover(null));

        // The first half of a double click zooms, which puts something else under the second.
        let beganOnCanvas = false;
        const dropRepeat = (/** @type {MouseEvent} */ event) => {
            if (event.detail <= 1) {
                beganOnCanvas = event.target === canvas;
            } else if (beganOnCanvas) {
                event.preventDefault();
                event.stopPropagation();
            }
        };
        document.addEventListener('mousedown', dropRepeat, {capture: true});
        document.addEventListener('click', dropRepeat, {capture: true});
    }

    bindKeyboard() {
        bindKeys(this.canvas.window, {
            ArrowUp: () => this.select(this.selected.parent),
            ArrowDown: () => this.select(
                this.scope.zoom.path[this.selected.depth + 1] || this.selected.children[0]),
            ArrowLeft: () => this.select(this.neighbour(-1)),
            ArrowRight: () => this.select(this.neighbour(1)),
            Enter: () => this.zoomTo(this.selected),
            ' ': () => this.zoomTo(this.selected),
            Backspace: () => this.zoomTo(this.scope.zoom.parent),
            Escape: () => this.zoomTo(this.scope.root),
        });
    }

    /** @param {Scope} scope */
    show(scope) {
        const hasMoved = scope.zoom !== this.canvas.zoom;
        this.scope = scope;
        if (hasMoved) {
            this.selected = scope.zoom;
            this.hovered = null;
        }
        showGraphNotes(scope, this.store, this.canvas.colouredModules);
        this.redraw();
        if (hasMoved)
            this.canvas.reveal(scope.zoom, Infinity);
    }

    /** @param {CallNode} node */
    changeZoom(node) {
        this.store.change({[this.scope.view.zoomKey]: node.address});
    }

    /** @param {CallNode?} node */
    zoomTo(node) {
        if (node) {
            this.changeZoom(node);
            this.select(node);
        }
    }

    /** @param {CallNode?} node */
    select(node) {
        if (!node)
            return;
        // Nothing is drawn under a box that is too narrow to draw, so go in to where it shows.
        if (node.parent && this.canvas.boxOf(node.parent).width < NARROWEST_BOX)
            this.changeZoom(node.parent);
        this.selected = node;
        this.hovered = null;
        this.canvas.reveal(node, ROWS_OF_CONTEXT);
        this.canvas.bringOnScreen(node);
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
        if (!node.parent || node.depth <= this.scope.zoom.depth)
            return null;
        const siblings = node.parent.children;
        const beyond = (this.canvas.rows[node.depth] || [])
                           .map((box) => box.node)
                           .filter((other) => (other.start - node.start) * direction > 0);
        return siblings[siblings.indexOf(node) + direction] ||
            beyond[direction > 0 ? 0 : beyond.length - 1];
    }

    redraw() {
        const {root, zoom, search} = this.scope;
        byId('flame-body').hidden = root.width === 0;
        if (root.width === 0)
            return;
        this.canvas.layOut(zoom, search);
        this.showSelection();
    }

    showSelection() {
        const node = this.hovered || this.selected;
        showCaption(this.scope, node);
        this.canvas.outlined = [this.selected, node].filter(({parent}) => parent);
        this.canvas.paint();
    }
}
