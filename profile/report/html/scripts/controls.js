// The radio buttons and search boxes. Each changes one field of the state, and shows it.

class Controls {
    /** @param {Store} store @param {View[]} views */
    constructor(store, views) {
        byId('views').append(...views.map(
            ({name, title}) => element(
                'label', {}, element('input', {type: 'radio', name: 'view', value: name}), title)));
        this.radios = [...document.querySelectorAll('input')].filter(({type}) => type === 'radio');
        for (const radio of this.radios) {
            radio.autocomplete = 'off';
            // An address in the tree of one direction means nothing in the other.
            const reset = radio.name === 'direction' ? {zoom: ''} : {};
            radio.addEventListener(
                'change', () => store.change({[radio.name]: radio.value, ...reset}));
        }
        this.searchBoxes =
            ['flame-search', 'sites-search'].map((id) => byIdOfKind(id, HTMLInputElement));
        for (const box of this.searchBoxes) {
            box.addEventListener('input', () => store.change({search: box.value}, true));
            bindKeys(box, {Escape: () => store.change({search: ''})});
        }
    }

    /** @param {Scope} scope */
    show({state, isOfHolders, wantedPath, zoom}) {
        for (const radio of this.radios)
            radio.checked = state[/** @type {keyof State} */ (radio.name)] === radio.value;
        for (const box of this.searchBoxes.filter(({value}) => value !== state.search))
            box.value = state.search;
        byId('directions').hidden = byId('rankings').hidden = isOfHolders;
        byId('flame-reset').setAttribute('aria-disabled', String(wantedPath.length === 0));
        byId('flame-list').textContent = `List these ${isOfHolders ? 'holders' : 'sites'}`;
        byId('sites-scope').hidden = zoom.depth === 0;
        byId('sites-scope-name').textContent = zoom.routine.brief;
    }
}
