// Lays out and paints the flame graph. The canvas is only as tall as the window onto the graph.

const ROW_HEIGHT = 20;
const ROWS_OF_CONTEXT = 2;
const CROWD_HEIGHT = 6;
const NARROWEST_BOX = 1.5;
const NARROWEST_LABEL = 28;
const LABEL_PADDING = 5;
const FADED_OPACITY = 0.25;
const SHADE_RANGE = 0.3;
// theme.css has --module-0 and so on; the last is for all the remaining modules.
const MODULE_COLOURS = 6;

/** @typedef {{node: CallNode, left: number, width: number, isFaded: boolean}} Box */
/**
 * Siblings too narrow to draw, which share one strip.
 * @typedef {{nodes: CallNode[], left: number, width: number, hasMatch: boolean}} Crowd
 */

/**
 * Modules in order of how much of the views they take up.
 * @param {Snapshot} snapshot
 */
function rankModules({modules, sites, total}) {
    const areas = modules.map(() => 0);
    /** @type {Measure[]} */
    const measures = ['live', 'at_peak', 'allocated'];
    for (const {stack, usage} of sites) {
        const width =
            measures.reduce((sum, each) => sum + usage[each].bytes / (total[each].bytes || 1), 0);
        for (const {routine} of stack.frames) {
            if (routine.module)
                areas[routine.module.index] += width;
        }
    }
    return [...modules].sort((a, b) => areas[b.index] - areas[a.index]);
}

/**
 * From 0 to 1, the same for the same name, so that neighbours differ.
 * @param {string} name
 */
function shadeOf(name) {
    const [shades, multiplier] = [13, 31];
    let hash = 0;
    for (const character of name.slice(0, 64))
        hash = (hash * multiplier + character.charCodeAt(0)) % shades;
    return hash / shades;
}

class FlameCanvas {
    /** @param {Snapshot} snapshot */
    constructor(snapshot) {
        this.window = byId('flame-window');
        this.canvas = byIdOfKind('flame-canvas', HTMLCanvasElement);
        this.context = /** @type {CanvasRenderingContext2D} */ (this.canvas.getContext('2d'));
        this.colouredModules = rankModules(snapshot).slice(0, MODULE_COLOURS - 1);
        /** @type {Box[][]} */
        this.rows = [];
        /** @type {Crowd[][]} */
        this.crowds = [];
        /** @type {CallNode?} */
        this.zoom = null;
        /** @type {TreeSearch?} */
        this.search = null;
        /** @type {CallNode[]} */
        this.outlined = [];
        this.width = 0;
        this.window.addEventListener('scroll', () => this.paint());
    }

    /** @param {CallNode} zoom @param {TreeSearch?} search */
    layOut(zoom, search) {
        this.zoom = zoom;
        this.search = search;
        this.width = this.window.clientWidth;
        this.rows = zoom.path.map((node) => [this.boxOf(node)]);
        this.crowds = this.rows.map(() => []);
        const narrowest = zoom.width * NARROWEST_BOX / this.width;
        for (let nodes = [zoom]; nodes.length > 0;) {
            this.crowds.push(nodes.flatMap((node) => this.crowdUnder(node, narrowest)));
            nodes = nodes.flatMap((node) => node.children.filter(({width}) => width >= narrowest));
            this.rows.push(nodes.map((node) => this.boxOf(node)));
        }
        byId('flame-extent').style.height = `${this.rows.length * ROW_HEIGHT}px`;
    }

    /** @param {CallNode} node @returns {Box} */
    boxOf(node) {
        const zoom = this.zoom || node;
        const isFaded = this.search ? !this.search.passesThrough(node) : false;
        if (node.depth <= zoom.depth)
            return {node, left: 0, width: this.width, isFaded};
        const scale = this.width / zoom.width;
        return {node, left: (node.start - zoom.start) * scale, width: node.width * scale, isFaded};
    }

    /** @param {CallNode} parent @param {number} narrowest @returns {Crowd[]} */
    crowdUnder(parent, narrowest) {
        const nodes = parent.children.filter(({width}) => width < narrowest);
        if (nodes.length === 0)
            return [];
        const [first, last] = [this.boxOf(nodes[0]), this.boxOf(nodes[nodes.length - 1])];
        const search = this.search;
        const hasMatch = search !== null && !search.isAtOrUnderMatch(parent) &&
            nodes.some((node) => search.passesThrough(node));
        return [{nodes, left: first.left, width: last.left + last.width - first.left, hasMatch}];
    }

    /** @param {MouseEvent} event @returns {CallNode?} */
    nodeAt(event) {
        const bounds = this.canvas.getBoundingClientRect();
        const x = event.clientX - bounds.left;
        const y = event.clientY - bounds.top + this.window.scrollTop;
        const depth = Math.floor(y / ROW_HEIGHT);
        /** @type {(box: {left: number, width: number}) => boolean} */
        const isHit = ({left, width}) => x >= left && x < left + width;
        const crowd = (this.crowds[depth] || []).find(isHit);
        const boxes = crowd ? crowd.nodes.map((node) => this.boxOf(node)) : this.rows[depth] || [];
        const found = boxes.find(isHit);
        return found ? found.node : null;
    }

    /**
     * Scrolls the node into view, with `rowsBelow` under it if they fit.
     * @param {CallNode} node
     * @param {number} rowsBelow
     */
    reveal(node, rowsBelow) {
        const top = (node.depth - ROWS_OF_CONTEXT) * ROW_HEIGHT;
        const bottom = (node.depth + 1 + rowsBelow) * ROW_HEIGHT;
        const least = bottom - this.window.clientHeight;
        this.window.scrollTop = Math.min(top, Math.max(this.window.scrollTop, least));
    }

    /**
     * Scrolls the page, no further than it must, until the node's row is on the screen.
     * @param {CallNode} node
     */
    bringOnScreen(node) {
        const top = this.window.getBoundingClientRect().top + node.depth * ROW_HEIGHT -
            this.window.scrollTop;
        const below = top + (1 + ROWS_OF_CONTEXT) * ROW_HEIGHT - innerHeight;
        const above = byId('flame-status').getBoundingClientRect().top - byId('top').offsetHeight;
        scrollBy(0, Math.max(below, Math.min(0, above)));
    }

    paint() {
        const {canvas, context, width} = this;
        const height = Math.min(this.window.clientHeight, this.rows.length * ROW_HEIGHT);
        const top = this.window.scrollTop;
        canvas.width = Math.round(width * devicePixelRatio);
        canvas.height = Math.round(height * devicePixelRatio);
        canvas.style.height = `${height}px`;
        context.scale(devicePixelRatio, devicePixelRatio);
        context.translate(0, -top);
        const style = getComputedStyle(canvas);
        const colour = (/** @type {string} */ name) => style.getPropertyValue(`--${name}`);
        context.font = `${style.fontSize} ${style.fontFamily}`;
        context.textBaseline = 'middle';

        const inView = [Math.floor(top / ROW_HEIGHT), Math.ceil((top + height) / ROW_HEIGHT)];
        for (const crowd of this.crowds.slice(...inView).flat()) {
            context.fillStyle = colour(crowd.hasMatch ? 'match' : 'crowd');
            context.fillRect(
                crowd.left, crowd.nodes[0].depth * ROW_HEIGHT,
                Math.max(crowd.width, Number(crowd.hasMatch)), CROWD_HEIGHT);
        }
        for (const box of this.rows.slice(...inView).flat())
            this.paintBox(box, colour);
        context.globalAlpha = 1;
        context.strokeStyle = colour('text');
        context.lineWidth = 2;
        for (const box of this.outlined.map((node) => this.boxOf(node))) {
            context.strokeRect(
                Math.min(box.left + 1, width - 2), box.node.depth * ROW_HEIGHT + 1,
                Math.max(1, box.width - 3), ROW_HEIGHT - 3);
        }
    }

    /**
     * The name of the node's colour in theme.css.
     * @param {CallNode} node
     */
    colourName(node) {
        const {routine, shape} = node;
        if (this.search && this.search.isMatch(node))
            return 'match';
        if (shape.measure === 'change')
            return 'grew-fill';
        if (routine.holder)
            return holderColour(routine.holder);
        const rank = routine.module ? this.colouredModules.indexOf(routine.module) : -1;
        return `module-${rank < 0 ? MODULE_COLOURS - 1 : rank}`;
    }

    /** @param {Box} box @param {(name: string) => string} colour */
    paintBox({node, left, width, isFaded}, colour) {
        const context = this.context;
        const top = node.depth * ROW_HEIGHT;
        const painted = width > 2 ? width - 1 : width;
        const name = this.colourName(node);
        const shrank = name === 'grew-fill' ? painted * node.shrank / node.width : 0;
        const isAboveZoom = this.zoom && node.depth < this.zoom.depth;
        const strength = name === 'match' ? 1 : 1 - SHADE_RANGE * shadeOf(node.routine.name);
        context.globalAlpha =
            isFaded || (isAboveZoom && name !== 'match') ? FADED_OPACITY : strength;
        context.fillStyle = colour(name);
        context.fillRect(left, top, painted - shrank, ROW_HEIGHT - 1);
        if (shrank > 0) {
            context.fillStyle = colour('shrank-fill');
            context.fillRect(left + painted - shrank, top, shrank, ROW_HEIGHT - 1);
        }
        if (width < NARROWEST_LABEL)
            return;
        context.globalAlpha = isFaded ? 2 * FADED_OPACITY : 1;
        context.fillStyle = colour(name === 'match' ? 'match-text' : 'text');
        context.fillText(
            this.shorten(node.routine.brief, painted - 2 * LABEL_PADDING), left + LABEL_PADDING,
            top + ROW_HEIGHT / 2);
    }

    /**
     * A name loses its outer scopes before any of its function.
     * @param {string} text
     * @param {number} room
     */
    shorten(text, room) {
        const outerScope = /^(?:\(anonymous namespace\)|[^([])*?::(?![{<])/;
        while (outerScope.test(text) && this.context.measureText(text).width > room)
            text = text.replace(outerScope, '…');
        const narrowestCharacter = 3;
        let length = Math.min(text.length, Math.floor(room / narrowestCharacter));
        for (;;) {
            const shown = length < text.length ? `${text.slice(0, length)}…` : text;
            const needed = this.context.measureText(shown).width;
            if (needed <= room || length === 0)
                return shown;
            length = Math.min(length - 1, Math.floor(length * room / needed));
        }
    }
}
