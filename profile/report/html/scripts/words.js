// Turns numbers and names into text, and typed text into a search.

const KIB = 1024;
const BYTE_UNITS = ['B', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB', 'EiB'];
const WHOLE_NUMBER = new Intl.NumberFormat('en-US', {maximumFractionDigits: 0});
const NO_VALUE = '–';

/**
 * Three significant digits, or all of the whole ones. No line breaks before the unit.
 * @param {number} value
 * @param {string} unit
 */
function withUnit(value, unit) {
    return `${value >= 100 ? Math.round(value) : Number(value.toPrecision(3))}\u00a0${unit}`;
}

/** @param {number} bytes @returns {string} */
function formatBytes(bytes) {
    if (bytes <= -1)
        return `−${formatBytes(-bytes)}`;
    let value = Math.round(bytes);
    let unit = 0;
    for (; Math.round(value) >= KIB && unit < BYTE_UNITS.length - 1; unit++)
        value /= KIB;
    return withUnit(value, BYTE_UNITS[unit]);
}

/** @param {number} bytes */
function formatChange(bytes) {
    return (bytes >= 1 ? '+' : '') + formatBytes(bytes);
}

/** @param {number} count */
function formatCount(count) {
    return WHOLE_NUMBER.format(Math.round(count) || 0).replace('-', '−');
}

/** @param {number} count @param {string} noun */
function countOf(count, noun) {
    return `${formatCount(count)} ${noun}${Math.abs(Math.round(count)) === 1 ? '' : 's'}`;
}

/** @param {number} part @param {number} whole */
function formatShare(part, whole) {
    const percent = whole > 0 ? 100 * part / whole : 0;
    return percent > 0 && percent < 0.1 ? '<0.1%' : `${Number(percent.toFixed(1))}%`;
}

/** @type {[number, string][]} */
const TIME_UNITS = [[86400, 'd'], [3600, 'h'], [60, 'min'], [1, 's'], [1e-3, 'ms'], [1e-6, 'µs']];

/** @param {number} seconds */
function formatSeconds(seconds) {
    if (seconds <= 0)
        return '0 s';
    const [size, name] = TIME_UNITS.find((unit) => seconds >= unit[0]) || [1e-9, 'ns'];
    return withUnit(seconds / size, name);
}

/**
 * The rule of the text report. Of a margin that reaches down to 0, unless it is that of a change,
 * only the upper end is given. Of one that reaches well past the total's, only the lower end is.
 * @param {number} margin
 * @param {number} value
 * @param {(value: number) => string} format
 * @param {number} ceiling The upper end of the total's margin.
 */
function formatBound(margin, value, format, ceiling) {
    if (margin >= value) {
        const most = Math.min(value + margin, Math.max(ceiling, value));
        return format === formatChange ? '' : `≤\u00a0${format(most)}`;
    }
    const overshoots = ceiling >= value && value + margin > 1.25 * ceiling;
    return overshoots ? `≥\u00a0${format(value - margin)}` : '';
}

/** @param {Amount} amount @param {(bytes: number) => string} format */
function formatBytesMargin({bytes, bytes_margin, ceiling = Infinity}, format = formatBytes) {
    if (bytes_margin < 1)
        return '';
    return formatBound(bytes_margin, bytes, format, ceiling) || `± ${formatBytes(bytes_margin)}`;
}

/** @param {Amount} amount @param {(bytes: number) => string} format */
function formatEstimate(amount, format = formatBytes) {
    return `${format(amount.bytes)} ${formatBytesMargin(amount, format)}`.trim();
}

/**
 * As a share of the value, unless it is many times the value.
 * @param {number} margin
 * @param {number} value
 * @param {(value: number) => string} format
 */
function formatMargin(margin, value, format, ceiling = Infinity) {
    const percent = 100 * margin / Math.abs(value);
    return formatBound(margin, value, format, ceiling) ||
        (percent >= 1000 ? `±${formatBytes(margin)}` :
                           `±${percent < 1 ? '<1' : Math.round(percent)}%`);
}

/** @param {Amount} amount */
function formatAllocations({count, count_margin}) {
    const margin =
        count_margin >= 1 && count >= 0 ? ` ${formatMargin(count_margin, count, formatCount)}` : '';
    return countOf(count, 'allocation') + margin;
}

/** @param {ChunkCount} count */
function formatChunks({bytes, chunks}) {
    return `${formatBytes(bytes)} in ${countOf(chunks, 'chunk')}`;
}

/** @param {Module?} module @param {number} offset */
function formatAddress(module, offset) {
    return `${module ? `${module.name}+` : ''}0x${offset.toString(16)}`;
}

/** @param {string} path */
function baseName(path) {
    return path.slice(path.lastIndexOf('/') + 1);
}

/**
 * Spells out the characters that would hide, or reorder their neighbours.
 * @param {string} text
 */
function visibleText(text) {
    return text.replace(/[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu, (character) => {
        const digits = character.charCodeAt(0).toString(16);
        return digits.length > 2 ? `\\u${digits.padStart(4, '0')}` :
                                   `\\x${digits.padStart(2, '0')}`;
    });
}

/**
 * Matches plain text in any letter case, or a /regular expression/. Null if nothing was typed.
 * @param {string} typed
 * @returns {((text: string) => boolean)?}
 */
function parseSearch(typed) {
    const query = typed.trim();
    if (query === '')
        return null;
    if (/^\/.+\/$/.test(query)) {
        try {
            const pattern = new RegExp(query.slice(1, -1), 'i');
            return (text) => pattern.test(text);
        } catch (error) {
            // Not an expression after all, so it is text.
        }
    }
    const lowered = query.toLowerCase();
    return (text) => text.toLowerCase().includes(lowered);
}
