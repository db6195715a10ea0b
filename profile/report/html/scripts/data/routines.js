// Everything that a box of the flame graph can stand for, each with a short id for the URL.

/**
 * One function of one module, or a holder, or a stand-in for missing frames.
 * @typedef {{id: string, name: string, brief: string, module: Module?, file: string,
 *     holder?: Holder}} Routine `brief` is the name as a table has it.
 */

const ID_SEPARATOR = '.';
/** @type {Map<string, Routine>} */
const ROUTINES_BY_ID = new Map();

/**
 * The id is a hash of the names, so that a link still works on the program's next report.
 * @param {string} name
 * @param {Module?} module
 * @param {string} file
 * @param {string} brief
 * @returns {Routine}
 */
function addRoutine(name, module = null, file = '', brief = name) {
    const [multiplier, radix] = [31, 36];
    const text = name + (module ? module.name : file);
    let hash = 0;
    for (let index = 0; index < text.length; index++)
        hash = (Math.imul(hash, multiplier) + text.charCodeAt(index)) >>> 0;
    let id = hash.toString(radix);
    if (ROUTINES_BY_ID.has(id))
        id += `-${ROUTINES_BY_ID.size}`;
    const routine = {id, name, brief: visibleText(brief), module, file};
    ROUTINES_BY_ID.set(id, routine);
    return routine;
}

const ALL_SITES = addRoutine('all');
const NO_STACK = addRoutine('[no stack]');
const CUT_CALLERS = addRoutine('[truncated]');
const FOLDED_CALLERS = addRoutine('[folded]');
const STAND_INS = [NO_STACK, CUT_CALLERS, FOLDED_CALLERS];

/**
 * What stands for the frames that a stack lacks, if it lacks any.
 * @param {Stack} stack
 */
function missingFrames({frames, is_truncated, is_folded}) {
    if (is_folded)
        return FOLDED_CALLERS;
    if (frames.length === 0)
        return NO_STACK;
    return is_truncated ? CUT_CALLERS : null;
}
