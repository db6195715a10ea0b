// What the state picks out of the snapshot. The graph, the search and the tables all show this.

class Scope {
    /**
     * @param {Snapshot} snapshot
     * @param {State} state
     * @param {Scope} [before] Whatever has not changed is taken from it, and stays identical.
     */
    constructor(snapshot, state, before) {
        this.snapshot = snapshot;
        this.state = state;
        const view = /** @type {View} */ (viewsOf(snapshot).find(({name}) => name === state.view));
        this.view = view;
        this.isOfHolders = view.measure === 'retained';
        /** @type {PartMeasure} What the tables of sites, types and threads lead with. */
        this.measure = view.measure === 'retained' ? 'live' : view.measure;

        const isInverted = state.direction === 'inverted' && !this.isOfHolders;
        /** @type {Scope?} */
        const sameTree =
            before?.view === view && before.root.shape.isInverted === isInverted ? before : null;
        /** @type {CallNode} */
        this.root = sameTree?.root ||
            CallNode.rootOf(sitesOfView(snapshot, view), {measure: view.measure, isInverted});
        this.wantedPath = state[view.zoomKey].split(ID_SEPARATOR).filter(Boolean);
        /** @type {CallNode} */
        this.zoom = this.root.follow(this.wantedPath);

        /** @type {Scope?} */
        const sameSearch = sameTree?.state.search === state.search ? sameTree : null;
        const matches = parseSearch(state.search);
        const search =
            sameSearch?.search || matches && new TreeSearch(this.root, snapshot, matches);
        /** @type {TreeSearch?} */
        this.search = search;
        /** @type {Site[]} Those under the zoom that match the search. */
        this.sites = sameSearch?.zoom === this.zoom ?
            sameSearch.sites :
            this.zoom.sites.filter((site) => !search || search.siteSet.has(site));
    }

    /**
     * Whether a site is under the zoom and matches the search, with or without bytes in this view.
     */
    isChosen() {
        const {search, root} = this;
        const path = this.zoom.path.slice(1);
        return (/** @type {Site} */ site) => (!search || search.isInStack(site.stack)) &&
            path.every(
                ({routine}, depth) => routineAt(site, depth, root.shape.isInverted) === routine);
    }

    /**
     * The sum of some of the view's sites. For all of them the snapshot has a surer figure.
     * @param {Site[]} sites
     */
    sumOf(sites) {
        const isWhole = sites.length === this.root.sites.length;
        return isWhole ? this.snapshot.total[this.measure] : sumOfRows(sites, this.measure);
    }
}
