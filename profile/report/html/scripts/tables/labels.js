// What a row is called. A site is named by its origin, and told from its neighbours by its callers.

const CALLERS_SHOWN = 4;

/**
 * Empty if the routine's name already says it.
 * @param {Frame} frame
 * @param {string} file
 */
function framePlace({routine, line, offset}, file) {
    if (file)
        return line > 0 ? `${file}:${line}` : file;
    const address = formatAddress(routine.module, offset);
    return address === routine.name || offset === 0 ? '' : address;
}

/** @param {Frame} frame */
function briefPlace(frame) {
    return framePlace(frame, baseName(frame.file));
}

/** @param {HasStack} site */
function originRoutine({stack}) {
    const frame = stack.frames[stack.origin];
    return frame ? frame.routine : stack.is_folded ? FOLDED_CALLERS : NO_STACK;
}

/**
 * The callers of the origin, outwards, and the calls that it made, inwards.
 * @param {Stack} stack
 */
function stepsFromOrigin(stack) {
    /** @type {(arrow: string) => (frame: Frame) => string} */
    const step = (arrow) => (frame) =>
        `${arrow} ${frame.routine.brief} ${briefPlace(frame)}`.trim();
    const missing = stack.frames.length > 0 && missingFrames(stack);
    const outwards = stack.frames.slice(stack.origin + 1).map(step('←'));
    return [
        [...outwards, missing ? `← ${missing.name}` : '(no further caller)'],
        stack.frames.slice(0, stack.origin).reverse().map(step('→')),
    ];
}

/**
 * The steps at which a site parts from others of its line. Its number is the last resort.
 * @param {HasStack} site
 * @param {HasStack[]} namesakes
 */
function forksOf(site, namesakes) {
    const forks = [];
    let rivals = namesakes.map(({stack}) => stepsFromOrigin(stack));
    stepsFromOrigin(site.stack).forEach((steps, side) => {
        let shown = -1;
        steps.forEach((step, depth) => {
            const alike = rivals.filter((rival) => rival[side][depth] === step);
            if (alike.length < rivals.length) {
                forks.push(depth > shown + 1 ? `… ${step}` : step);
                shown = depth;
            }
            rivals = alike;
        });
    });
    if (rivals.length > 0)
        forks.push(`(site ${site.index + 1})`);
    return forks;
}

/** @param {HasStack} site @param {string[]} facts */
function originLabel(site, facts) {
    const frame = site.stack.frames[site.stack.origin];
    const below = [site.program && `[${site.program}]`, frame && briefPlace(frame), ...facts]
                      .filter(Boolean)
                      .join(' ')
                      .replace(/^· /, '');
    return element(
        'span', {class: 'label', title: `${originRoutine(site).name}\n${below}`},
        element('code', {}, originRoutine(site).brief), element('small', {}, below));
}

/** @param {HasStack} site @param {HasStack[]} page */
function siteLabel(site, page) {
    const {frames, origin, is_folded} = site.stack;
    const namesakes = page.filter(
        (other) => other !== site && originRoutine(other) === originRoutine(site) &&
            other.line === site.line);
    const callers = frames.slice(origin + 1, origin + 1 + CALLERS_SHOWN)
                        .map(({routine}) => `← ${routine.brief}`);
    if (is_folded && frames.length > 0)
        callers.push(`← ${FOLDED_CALLERS.name}`);
    const label = originLabel(site, namesakes.length > 0 ? forksOf(site, namesakes) : callers);
    label.classList.toggle('forked', namesakes.length > 0);
    return label;
}

/** @param {Line} line @param {Line[]} page */
function lineLabel(line, page) {
    const count = line.sites.length;
    return count > 1 ? originLabel(line, [`· ${countOf(count, 'stack')}`]) : siteLabel(line, page);
}

/** @param {{name: string}} owner */
function nameKey({name}) {
    return name.toLowerCase();
}

/** @param {{name: string}} owner */
function nameLabel({name}) {
    return element('span', {class: 'label', title: name}, element('code', {}, name));
}

/** @type {Column<{name: string}>} */
const NAME_COLUMN = {
    title: 'Name',
    isText: true,
    key: nameKey,
    cell: nameLabel
};

/** @type {Column<HasStack>} */
const SITE_COLUMN = {
    title: 'Site',
    isText: true,
    key: (site) => originRoutine(site).name.toLowerCase(),
    cell: siteLabel,
};
