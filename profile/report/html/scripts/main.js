// Starts the page, and handles what belongs to no one section: the theme and the shortcuts.

const THEME_KEY = 'profalloc-theme';

/**
 * Follows the system until the button is pressed. The browser keeps that choice, where it may.
 * @param {() => void} repaint
 */
function bindTheme(repaint) {
    const system = matchMedia('(prefers-color-scheme: dark)');
    const page = document.documentElement;
    /** @type {Record<string, string>} */
    let kept = {};
    try {
        kept = localStorage;
    } catch (error) {
        // Storage is refused, so the choice lasts as long as the page.
    }
    const show = () => {
        page.dataset.theme = kept[THEME_KEY] || (system.matches ? 'dark' : 'light');
        byId('theme').setAttribute('aria-pressed', String(page.dataset.theme === 'dark'));
        repaint();
    };
    system.addEventListener('change', show);
    byId('theme').addEventListener('click', () => {
        const wantsDark = page.dataset.theme !== 'dark';
        kept[THEME_KEY] = wantsDark === system.matches ? '' : wantsDark ? 'dark' : 'light';
        show();
    });
    show();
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

/**
 * The URL's fragment holds the state, so links to sections must not replace it.
 * @param {Store} store
 */
function bindSectionLinks(store) {
    for (const link of byId('top').querySelectorAll('a')) {
        link.addEventListener('click', (event) => {
            event.preventDefault();
            store.goTo(link.hash.slice(1));
        });
    }
    if (store.state.section)
        goToSection(store.state.section);
}

function startPage() {
    const [data, additions] = JSON.parse(byId('snapshot').textContent || '');
    byId('snapshot').remove();
    const snapshot = readSnapshot(data, additions);
    showSummary(snapshot);
    if (snapshot.guards)
        showFaults(snapshot.guards);
    if (snapshot.host)
        showProcesses(snapshot);
    byId('sizes').append(histogramTable(snapshot.buckets));
    showMemory(snapshot);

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
        if (!before || before.measure !== scope.measure || before.search !== scope.search) {
            showTypes(scope);
            showThreads(scope);
            showModules(scope);
        }
    };
    store.onChange = () => {
        const before = scope;
        scope = new Scope(snapshot, store.state, before);
        keepingFocus(() => show(before));
    };
    show();
    bindTheme(() => flame.canvas.paint());
    bindShortcuts(store, views);
    bindSectionLinks(store);
}

startPage();
