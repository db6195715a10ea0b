// Which functions and sites of a call tree match a search.

class TreeSearch {
    /** @param {CallNode} root @param {Frame[]} frames @param {(text: string) => boolean} matches */
    constructor(root, frames, matches) {
        this.root = root;
        const routines = new Set(frames.map((frame) => frame.routine));
        this.routines =
            new Set([...routines, NO_STACK, CUT_CALLERS, FOLDED_CALLERS].filter(({name}) => matches(name)));
        const size = (/** @type {Site} */ site) => Math.abs(site.usage[root.shape.measure].bytes);
        /** Largest first. Each counts once, however many of its frames match. */
        this.sites = root.sites.filter((site) => this.depthOfMatch(site) >= 0)
                         .sort((a, b) => size(b) - size(a));
        this.siteSet = new Set(this.sites);
        this.width = this.sites.reduce((sum, site) => sum + size(site), 0);
        this.unvisited = this.sites;
    }

    /**
     * The first step of the site's path that matches, or -1.
     * @param {Site} site
     */
    depthOfMatch(site) {
        for (let depth = 0;; depth++) {
            const routine = routineAt(site, depth, this.root.shape.isInverted);
            if (!routine)
                return -1;
            if (this.routines.has(routine))
                return depth;
        }
    }

    /**
     * Whether a match lies on any path through the node.
     * @param {CallNode} node
     */
    passesThrough(node) {
        return node.sites.some((site) => this.siteSet.has(site));
    }

    /** @param {CallNode} node */
    isAtOrUnderMatch(node) {
        return node.path.some(({routine}) => this.routines.has(routine));
    }

    /**
     * Each call gives the next outermost match, round and round.
     * @returns {CallNode?}
     */
    nextMatch() {
        if (this.unvisited.length === 0)
            this.unvisited = this.sites;
        const site = this.unvisited[0];
        if (!site)
            return null;
        let node = this.root;
        for (const last = this.depthOfMatch(site); node.depth <= last;)
            node = /** @type {CallNode} */ (
                node.childFor(routineAt(site, node.depth, node.shape.isInverted)));
        const visited = new Set(node.sites);
        this.unvisited = this.unvisited.filter((other) => !visited.has(other));
        return node;
    }
}
