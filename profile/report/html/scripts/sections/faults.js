// What the guards found. Each fault is in the order of the text report.

/** @param {any} data @param {Frame[]} frames */
function readBlockEvent(data, frames) {
    const {time = 0, thread_number = 0, parent_number = 0} = data;
    return {
        time,
        thread: threadName(thread_number, data.thread_name, 'an unknown thread'),
        parent: threadName(parent_number, null, 'an unknown thread'),
        stack: readStack(data.stack, frames),
        created_at: data.thread_created_at ? readStack(data.thread_created_at, frames) : null,
    };
}

/** @param {any} data @param {Frame[]} frames */
function readFault(data, frames) {
    const figures = zeros('process_id', 'count', 'block_size', 'pointers_found');
    const texts = {kind: '', access: '', address: '0x0', block: '0x0'};
    const pointer =
        {...zeros('offset', 'size'), kind: '', name: '', address: '', field: '', root: ''};
    const [accessed, freed, allocated] = [data.accessed, data.freed, data.allocated].map(
        (event) => event ? readBlockEvent(event, frames) : null);
    return {
        ...readMembers({...figures, ...texts, was_scanned: false}, data),
        accessed,
        freed,
        allocated,
        pointers: readList(data.pointers, (row) => readMembers(pointer, row)),
    };
}

/** @typedef {ReturnType<typeof readFault>} Fault */

/** @param {any} data @param {Frame[]} frames */
function readGuards(data, frames) {
    return {
        ...readMembers({...zeros('limit', 'guarded', 'unguarded', 'unrecorded'), mode: ''}, data),
        faults: readList(data.faults, (row) => readFault(row, frames)),
    };
}

/** @param {Fault} fault */
function placeInBlock({access, address, block, block_size}) {
    const offset = Number(address) - Number(block);
    if (Number(block) === 0)
        return `${address} is among the guarded blocks, but near none that is remembered.`;
    const isAfter = offset >= block_size && (offset > 0 || access !== 'free');
    const [bytes, where] = offset < 0 ? [-offset, 'before'] :
        isAfter                       ? [offset - block_size, 'after'] :
                                        [offset, 'inside'];
    return `${address} is ${countOf(bytes, 'byte')} ${where} the ${
        formatCount(block_size)}-byte block at ${block}.`;
}

/** @param {Fault['pointers'][number]} pointer */
function danglingPointerItem({kind, name, offset, address, size, field, root}) {
    const start = kind === 'chunk' || offset > 0 ? `offset ${offset} of ` : '';
    if (kind !== 'chunk')
        return element('li', {}, start, element('code', {}, name), muted(` (${kind})`));
    return element(
        'li', {}, ...field ? [element('code', {}, field), ': '] : [],
        `${start}the ${formatCount(size)}-byte chunk at ${address}`,
        ...name ? [' (', element('code', {}, name), ')'] : [],
        ...root ? [', reached from ', element('code', {}, root)] : [', which has leaked']);
}

/** @param {Fault} fault */
function danglingPointersBlock({pointers, pointers_found}) {
    const items = pointers.map(danglingPointerItem);
    if (pointers_found > pointers.length)
        items.push(element('li', {}, muted(`… and ${pointers_found - pointers.length} more`)));
    return wideBlock(
        'Still pointing to the freed block',
        items.length > 0 ? element('ul', {}, ...items) : muted('Nothing, any more.'));
}

/** @param {Fault} fault @param {number} index */
function faultDetails(fault, index) {
    const {access, accessed, freed, allocated} = fault;
    const isFoundLater = access.startsWith('write before');
    /** @type {[string, Fault['accessed']][]} */
    const events = [
        [isFoundLater ? 'Found at the free' : access[0]?.toUpperCase() + access.slice(1), accessed],
        ['Freed', freed], ['Allocated', allocated]
    ];
    const blocks = events.flatMap(
        ([title, event]) => event ?
            [stackBlock(
                `${title} by ${event.thread} after ${formatSeconds(event.time)}`, event.stack)] :
            []);
    if (fault.was_scanned)
        blocks.push(danglingPointersBlock(fault));
    for (const event of new Map(events.map(([, each]) => [each?.thread, each])).values()) {
        if (event?.created_at)
            blocks.push(stackBlock(`${event.thread} created by ${event.parent}`, event.created_at));
    }
    const culprit = isFoundLater || !accessed ? allocated : accessed;
    const frame = culprit?.stack.frames[culprit.stack.origin];
    const summary = element(
        'summary', {}, element('strong', {}, fault.kind),
        ...frame ?
            [
                culprit === allocated ? ' of a block from ' : ' in ',
                element('code', {}, frame.routine.brief), ` ${briefPlace(frame)}`
            ] :
            [],
        muted(` · ${countOf(fault.count, 'time')} · process ${fault.process_id}`));
    const note = isFoundLater ? ' A write changed the padding there; its stack is not known.' : '';
    return element(
        'details', index === 0 ? {open: ''} : {}, summary,
        element('p', {class: 'note'}, placeInBlock(fault), note), detailPanel(...blocks));
}

/** @param {NonNullable<Snapshot['guards']>} guards */
function showFaults({mode, limit, guarded, unguarded, unrecorded, faults}) {
    const count = faults.length > 0 ? countOf(faults.length, 'distinct fault') : 'no fault';
    const all = mode === 'all' && unguarded === 0 ? ' Their limit was not reached.' : '';
    const status = `The guards found ${count} in the ${
        countOf(guarded, 'allocation')} that they covered.${all}`;
    const warnings = [
        unrecorded > 0 &&
            `${countOf(unrecorded, 'more occurrence')} of other faults had no record.`,
        unguarded > 0 &&
            `The limit of ${formatCount(limit)} live guarded blocks was reached, and ${
                countOf(unguarded, 'allocation')} went unguarded; ` +
                'PROFALLOC_GUARD=all,limit=N raises it.',
    ];
    byId('warnings').append(...warnings.flatMap((text) => text ? [element('li', {}, text)] : []));
    if (faults.length === 0) {
        byId('accuracy').append(` ${status}`);
        return;
    }
    byId('faults').append(
        element('div', {class: 'toolbar'}, element('h2', {}, 'Faults'), muted(status)),
        ...faults.map(faultDetails));
    byId('faults').hidden = false;
}
