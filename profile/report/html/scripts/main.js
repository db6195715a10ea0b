// Starts the page, and handles what belongs to no one section: the theme and the shortcuts.

/**
 * Follows the system until the button is pressed.
 * @param {() => void} repaint
 */
function bindTheme(repaint) {
    const system = matchMedia('(prefers-color-scheme: dark)');
    const page = document.documentElement;
    const setDark = (/** @type {boolean} */ isDark) => {
        page.dataset.theme = isDark ? 'dark' : 'light';
        byId('theme').setAttribute('aria-pressed', String(isDark));
        repaint();
    };
    system.addEventListener('change', () => setDark(system.matches));
    byId('theme').addEventListener('click', () => setDark(page.dataset.theme !== 'dark'));
    setDark(system.matches);
}

/** @param {Store} store @param {View[]} views */
function bindShortcuts(store, views) {
    const help = byIdOfKind('help', HTMLDialogElement);
    byId('show-help').addEventListener('click', () => help.showModal());
    document.addEventListener('keydown', (event) => {
        const isTyping = event.target instanceof HTMLInputElement && event.target.type === 'search';
        if (isTyping || help.open || event.ctrlKey || event.altKey || event.metaKey)
            return;
        const view = views[Number(event.key) - 1];
        if (event.key === '/')
            byId('flame-search').focus();
        else if (event.key === '?')
            help.showModal();
        else if (event.key.toLowerCase() === 't')
            byId('theme').click();
        else if (view)
            store.change({view: view.name});
        else
            return;
        event.preventDefault();
    });
}

/** The URL's fragment holds the state, so links to sections must leave it alone. */
function bindSectionLinks() {
    for (const link of byId('top').querySelectorAll('a')) {
        link.addEventListener('click', (event) => {
            event.preventDefault();
            goToSection(link.hash.slice(1));
        });
    }
}

function startPage() {
    const snapshot = unpackSnapshot(JSON.parse(byId('snapshot').textContent || ''));
    byId('snapshot').remove();
    showSummary(snapshot);
    byId('sizes').append(histogramTable(snapshot.buckets));
    showMemory(snapshot);
    showModules(snapshot);

    const views = viewsOf(snapshot);
    const store = new Store(firstView(snapshot), views);
    let scope = new Scope(snapshot, store.state);
    const controls = new Controls(store, views);
    const flame = new FlameGraph(scope, store);
    const sites = new SiteList(snapshot);
    const moment = new MomentPanel(snapshot, store);
    /** @param {Scope} [before] */
    const show = (before) => {
        controls.show(scope);
        flame.show(scope);
        moment.show(scope.state.moment);
        if (!before || before.sites !== scope.sites || before.state.by !== scope.state.by)
            sites.show(scope);
        if (!before || before.measure !== scope.measure) {
            showTypes(snapshot, scope.measure);
            showThreads(snapshot, scope.measure);
        }
    };
    store.onChange = () => {
        const before = scope;
        scope = new Scope(snapshot, store.state, before);
        show(before);
    };
    show();
    bindTheme(() => flame.canvas.paint());
    bindShortcuts(store, views);
    bindSectionLinks();
}

startPage();
