// What matches a search: frames, sites and boxes of a call tree, and the rows of the other tables.

class TreeSearch {
    /**
     * @param {CallNode} root @param {Snapshot} snapshot @param {(text: string) => boolean} matches
     */
    constructor(root, {frames, modules, threads, types, scan}, matches) {
        this.root = root;
        // A program is often named like one of its functions, and then the function is meant.
        const isFunction = frames.some(({routine, isNamed}) => isNamed && matches(routine.name));
        /** @type {Module[]} */
        this.modules = modules.filter(
            ({name, path, build_id}) => !isFunction && [name, path, build_id].some(matches));
        this.frames = new Set(frames.filter(
            (frame) => matches(frame.routine.name) || matches(framePlace(frame, frame.file)) ||
                this.modules.some((module) => module === frame.routine.module)));
        this.routines = new Set([
            ...[...this.frames].map(({routine}) => routine),
            ...STAND_INS.filter(({name}) => matches(name)),
        ]);
        for (const {stack: {frames: [frame]}} of scan ? scan.holdersAsSites : []) {
            if (matches(frame.routine.name) || this.bytesHeldBy(frame.routine.holder) > 0) {
                this.frames.add(frame);
                this.routines.add(frame.routine);
            }
        }
        /** @type {Thread[]} */
        this.threads = threads.filter(
            ({name, system_id, created_at}) => matches(name) || matches(`id ${system_id}`) ||
                (created_at && this.isInStack(created_at)));
        /** @type {Type[]} */
        this.types = types.filter(({name}) => matches(name));
        const size = (/** @type {Site} */ site) => Math.abs(site.usage[root.shape.measure].bytes);
        /** Largest first. Each counts once, however many of its frames match. */
        this.sites =
            root.sites.filter(({stack}) => this.isInStack(stack)).sort((a, b) => size(b) - size(a));
        this.siteSet = new Set(this.sites);
        /** Those that match only in frames that the inverted graph leaves out. */
        this.undrawn = new Set(this.sites.filter((site) => this.depthOfMatch(site) < 0));
        this.width = this.sites.reduce((sum, site) => sum + size(site), 0);
        this.unvisited = this.sites;
    }

    /**
     * What a holder has from the sites that match.
     * @param {Holder} [holder]
     */
    bytesHeldBy(holder) {
        return [...holder?.shares || []].reduce(
            (sum, [site, {bytes}]) => sum + (this.isInStack(site.stack) ? bytes : 0), 0);
    }

    /** @param {Stack} stack */
    isInStack(stack) {
        const missing = missingFrames(stack);
        return stack.frames.some((frame) => this.frames.has(frame)) ||
            (missing !== null && this.routines.has(missing));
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

    /**
     * A match that is not drawn marks the box that called it.
     * @param {CallNode} node
     */
    isMatch(node) {
        return this.routines.has(node.routine) ?
            this.passesThrough(node) :
            node.depth === 1 && node.sites.some((site) => this.undrawn.has(site));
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
        for (const last = Math.max(0, this.depthOfMatch(site)); node.depth <= last;)
            node = /** @type {CallNode} */ (
                node.childFor(routineAt(site, node.depth, node.shape.isInverted)));
        const visited = new Set(node.sites);
        this.unvisited = this.unvisited.filter((other) => !visited.has(other));
        return node;
    }
}
