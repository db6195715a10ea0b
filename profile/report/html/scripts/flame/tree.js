// The call tree behind the flame graph. A node finds its children when first asked, so the cost
// follows what is drawn and not the number of distinct call paths.

/** @typedef {{measure: Measure, isInverted: boolean}} TreeShape */

/**
 * Step `depth` of a site's path from the root, or null past its end. An inverted path starts at the
 * origin, or the standard library's allocator would be the root of every C++ site.
 * @param {Site} site
 * @param {number} depth
 * @param {boolean} isInverted
 * @returns {Routine?}
 */
function routineAt({stack: {frames, origin, is_truncated, is_folded}}, depth, isInverted) {
    if (frames.length === 0 && !is_folded)
        return depth === 0 ? NO_STACK : null;
    const index = isInverted ? origin + depth : frames.length - depth - (is_truncated ? 0 : 1);
    if (index === frames.length && is_truncated)
        return is_folded ? FOLDED_CALLERS : CUT_CALLERS;
    return index >= 0 && index < frames.length ? frames[index].routine : null;
}

class CallNode {
    /** @param {Routine} routine @param {CallNode?} parent @param {TreeShape} shape */
    constructor(routine, parent, shape) {
        this.routine = routine;
        this.parent = parent;
        this.shape = shape;
        /** @type {number} */
        this.depth = parent ? parent.depth + 1 : 0;
        /** @type {Site[]} */
        this.sites = [];
        // A site that shrank takes up room too, so width is the sum of the bytes without sign.
        this.width = 0;
        this.shrank = 0;
        // The width of all that lies to its left.
        this.start = 0;
        /** @type {CallNode[]?} */
        this.knownChildren = null;
    }

    /** @param {Site[]} sites @param {TreeShape} shape */
    static rootOf(sites, shape) {
        const root = new CallNode(ALL_SITES, null, shape);
        for (const site of sites) {
            if (site.usage[shape.measure].bytes !== 0)
                root.add(site);
        }
        return root;
    }

    /** @param {Site} site */
    add(site) {
        const bytes = site.usage[this.shape.measure].bytes;
        this.sites.push(site);
        this.width += Math.abs(bytes);
        this.shrank += Math.max(0, -bytes);
    }

    /**
     * Widest first.
     * @returns {CallNode[]}
     */
    get children() {
        if (!this.knownChildren)
            this.knownChildren = this.findChildren();
        return this.knownChildren;
    }

    findChildren() {
        /** @type {Map<Routine, CallNode>} */
        const byRoutine = new Map();
        for (const site of this.sites) {
            const routine = routineAt(site, this.depth, this.shape.isInverted);
            if (!routine)
                continue;
            let child = byRoutine.get(routine);
            if (!child)
                byRoutine.set(routine, child = new CallNode(routine, this, this.shape));
            child.add(site);
        }
        const children = [...byRoutine.values()].sort((a, b) => b.width - a.width);
        let start = this.start;
        for (const child of children) {
            child.start = start;
            start += child.width;
        }
        return children;
    }

    /**
     * From the root to this node.
     * @returns {CallNode[]}
     */
    get path() {
        return this.parent ? [...this.parent.path, this] : [this];
    }

    /** @param {Routine?} routine */
    childFor(routine) {
        return this.children.find((child) => child.routine === routine);
    }

    /**
     * The ids of the routines from below the root to this node, as the page's state has them.
     * @returns {string}
     */
    get address() {
        return this.path.slice(1).map(({routine}) => routine.id).join(ID_SEPARATOR);
    }

    /**
     * The node as far along a path as this tree goes.
     * @param {string[]} ids
     */
    follow(ids) {
        /** @type {CallNode} */
        let node = this;
        for (const id of ids) {
            const child = node.children.find(({routine}) => routine.id === id);
            if (!child)
                break;
            node = child;
        }
        return node;
    }
}
