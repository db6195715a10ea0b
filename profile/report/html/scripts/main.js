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

/** @param {FlameGraph} flame */
function bindShortcuts(flame) {
    const help = byIdOfKind('help', HTMLDialogElement);
    byId('show-help').addEventListener('click', () => help.showModal());
    document.addEventListener('keydown', (event) => {
        const isTyping = event.target instanceof HTMLInputElement && event.target.type === 'search';
        if (isTyping || help.open || event.ctrlKey || event.altKey || event.metaKey)
            return;
        if (event.key === '/')
            flame.searchBox.focus();
        else if (event.key === '?')
            help.showModal();
        else if (event.key.toLowerCase() === 't')
            byId('theme').click();
        else if (/^[1-4]$/.test(event.key))
            flame.chooseView(Number(event.key));
        else
            return;
        event.preventDefault();
    });
}

function startPage() {
    const snapshot = unpackSnapshot(JSON.parse(byId('snapshot').textContent || ''));
    byId('snapshot').remove();
    showSummary(snapshot);
    const sites = new SiteList(snapshot);
    showTypes(snapshot);
    showThreads(snapshot);
    byId('sizes').append(histogramTable(snapshot.buckets));
    showMemory(snapshot);
    showTimeline(snapshot);
    const flame = new FlameGraph(snapshot, sites.narrowTo.bind(sites));
    bindTheme(() => flame.canvas.paint());
    bindShortcuts(flame);
}

startPage();
