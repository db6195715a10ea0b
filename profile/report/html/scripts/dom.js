// Makes and finds elements. Strings become text nodes, and nothing in the page parses markup.

/** @typedef {Node | string} Content */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number>} attributes
 * @param {Content[]} children
 */
function element(tag, attributes = {}, ...children) {
    return fillElement(document.createElement(tag), attributes, children);
}

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {Content[]} children
 */
function svgElement(tag, attributes, ...children) {
    const made = document.createElementNS('http://www.w3.org/2000/svg', tag);
    return fillElement(made, attributes, children);
}

/**
 * @template {Element} Made
 * @param {Made} made
 * @param {Record<string, string | number>} attributes
 * @param {Content[]} children
 */
function fillElement(made, attributes, children) {
    for (const [name, value] of Object.entries(attributes))
        made.setAttribute(name, String(value));
    made.append(...children);
    return made;
}

/** @template {HTMLElement} Kind @param {string} id @param {new () => Kind} kind */
function byIdOfKind(id, kind) {
    const found = document.getElementById(id);
    if (!(found instanceof kind))
        throw new Error(`the page has no ${kind.name} called ${id}`);
    return found;
}

/** @param {string} id */
function byId(id) {
    return byIdOfKind(id, HTMLElement);
}

/** @param {Content} label @param {() => void} action */
function button(label, action) {
    const made = element('button', {type: 'button'}, label);
    made.addEventListener('click', action);
    return made;
}

/** @param {Content} label @param {() => void} action */
function linkButton(label, action) {
    const made = button(label, action);
    made.classList.add('link');
    return made;
}

/** @param {Content[]} children */
function muted(...children) {
    return element('span', {class: 'muted'}, ...children);
}

/** @param {string} id @param {string} text Hides the element if empty. */
function showText(id, text) {
    byId(id).textContent = text;
    byId(id).hidden = text === '';
}

/** @param {string} text */
function emptyNote(text) {
    return element('p', {class: 'empty'}, text);
}

/** @param {string} colour */
function swatch(colour) {
    return element('span', {class: 'swatch', style: `background: ${colour}`});
}

/**
 * Runs the action for a key pressed without modifiers.
 * @param {HTMLElement} target
 * @param {Record<string, () => void>} actions
 */
function bindKeys(target, actions) {
    target.addEventListener('keydown', (event) => {
        const action = actions[event.key];
        if (action && !event.ctrlKey && !event.altKey && !event.metaKey && !event.isComposing) {
            event.preventDefault();
            action();
        }
    });
}

/**
 * Scrolls there, and lets Tab go on from there.
 * @param {string} id
 */
function goToSection(id) {
    byId(id).tabIndex = -1;
    byId(id).focus({preventScroll: true});
    byId(id).scrollIntoView();
}

/**
 * If the change takes away the control that has the focus, another of its section gets it.
 * @param {() => void} change
 */
function keepingFocus(change) {
    const focused = document.activeElement;
    const section = focused?.closest('section');
    /** @type {(control: Element) => boolean} */
    const isShown = (control) => control.getClientRects().length > 0;
    change();
    if (!focused || !section || isShown(focused))
        return;
    const heirs =
        ['[tabindex="0"]', 'button'].flatMap((kind) => [...section.querySelectorAll(kind)]);
    /** @type {HTMLElement} */ (heirs.find(isShown))?.focus();
}

/** @param {Element} target @param {() => void} redraw */
function onWidthChange(target, redraw) {
    let width = target.clientWidth;
    const observer = new ResizeObserver(() => {
        if (target.clientWidth !== width)
            requestAnimationFrame(redraw);
        width = target.clientWidth;
    });
    observer.observe(target);
}
