// The page's one state. It lives in the URL's fragment, so reloading, links and Back all work.

/**
 * `zoom` and `holder` are addresses in the call tree and in the tree of holders. They stay as they
 * are in a view that has no such box. `section` is where the last step went, if anywhere.
 * @typedef {Record<'view' | 'direction' | 'search' | 'zoom' | 'holder' | 'by' | 'moment' |
 *     'section', string>} State
 */

const TYPING_PAUSE_MILLISECONDS = 1000;

class Store {
    /** @param {string} view The one to show if the URL names none. @param {View[]} views */
    constructor(view, views) {
        /** @type {State} */
        this.defaults = {
            view,
            direction: 'down',
            search: '',
            zoom: '',
            holder: '',
            by: 'line',
            moment: 'peak',
            section: ''
        };
        /** @type {Partial<Record<keyof State, string[]>>} */
        this.choices = {
            view: views.map(({name}) => name),
            direction: ['down', 'inverted'],
            by: ['line', 'stack'],
            section: [...document.querySelectorAll('section, #mappings')].map(({id}) => id),
        };
        this.keys = /** @type {(keyof State)[]} */ (Object.keys(this.defaults));
        this.state = this.read();
        this.lastTyped = -Infinity;
        this.onChange = () => {};
        addEventListener('popstate', () => {
            this.state = this.read();
            this.lastTyped = -Infinity;
            this.onChange();
        });
    }

    /** What is missing from the URL, or is not among the choices, takes its default. */
    read() {
        const fields = new URLSearchParams(location.hash.slice(1));
        const state = {...this.defaults};
        for (const key of this.keys) {
            const [given, choices] = [fields.get(key) || '', this.choices[key]];
            const value = choices ? choices.find((each) => each === given.toLowerCase()) : given;
            state[key] = value || state[key];
        }
        return state;
    }

    /**
     * Each change is a step of the browser's history, but keystrokes with no pause between them are
     * only one.
     * @param {Partial<State>} changes
     * @param {boolean} isTyping
     */
    change(changes, isTyping = false) {
        const state = {...this.state, section: '', ...changes};
        if (Object.entries(changes).every(([key, value]) => value === Reflect.get(this.state, key)))
            return;
        const fields =
            this.keys.filter((key) => key === 'view' || state[key] !== this.defaults[key])
                .map((key) => [key, state[key]]);
        const url = new URL(location.href);
        url.hash = String(new URLSearchParams(fields));
        if (isTyping && performance.now() - this.lastTyped < TYPING_PAUSE_MILLISECONDS)
            history.replaceState(null, '', url);
        else
            history.pushState(null, '', url);
        this.state = state;
        this.onChange();
        this.lastTyped = isTyping ? performance.now() : -Infinity;
    }

    /**
     * The step is made first, so that Back returns to where the page was scrolled.
     * @param {string} section
     * @param {Partial<State>} changes
     */
    goTo(section, changes = {}) {
        this.change({...changes, section});
        goToSection(section);
    }
}
