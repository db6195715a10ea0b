// A sortable table that makes elements for one page of rows only, however many it has.

const ROWS_PER_PAGE = 15;
const DOUBLE_CLICK_MILLISECONDS = 300;

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: Row) => number | string} key What it sorts by.
 * @property {(row: Row, page: Row[]) => Content} cell `page` has all the rows in sight.
 * @property {(rows: Row[]) => Content} [total] The cell of a sum of rows.
 * @property {boolean} [isText] Aligned left, and first sorted upwards.
 * @property {boolean} [isMinor] Left out on a narrow screen.
 * @property {string} [hint]
 */

/**
 * @template Row
 * @typedef {object} TableOptions
 * @property {string} label
 * @property {Column<Row>[]} columns The first names the row.
 * @property {Row[]} rows
 * @property {number} sortBy The index of a column.
 * @property {string} whenEmpty
 * @property {(row: Row) => Content} [details] What opens under a row.
 * @property {number} [pageSize]
 */

/** @param {{isText?: boolean, isMinor?: boolean}} column */
function columnClass({isText, isMinor}) {
    return (isText ? 'text' : 'number') + (isMinor ? ' minor' : '');
}

/**
 * Toggles a row on a click that selects no text. A click on its name waits to see whether a second
 * follows. Should one come later than that, it undoes the first.
 * @param {HTMLElement} line
 * @param {HTMLElement} opener
 * @param {() => void} toggle
 */
function bindSingleClick(line, opener, toggle) {
    let [timer, hasToggled] = [0, false];
    const endWait = (/** @type {boolean} */ toggles) => {
        clearTimeout(timer);
        opener.removeAttribute('aria-busy');
        if (toggles)
            toggle();
        hasToggled = toggles;
    };
    line.addEventListener('mousedown', ({detail}) => endWait(detail === 2 && hasToggled));
    line.addEventListener('click', ({detail, target}) => {
        const selection = getSelection();
        if (detail > 1 || (selection?.type === 'Range' && line.contains(selection.anchorNode)))
            return;
        if (detail === 1 && target instanceof Element && target.closest('.label')) {
            opener.setAttribute('aria-busy', 'true');
            timer = setTimeout(endWait, DOUBLE_CLICK_MILLISECONDS, true);
        } else {
            endWait(true);
        }
    });
}

/**
 * Fills an element with a table of the rows that a search found, or of all if it found none there.
 * @template Row
 * @param {string} id
 * @param {TableOptions<Row>} options
 * @param {Row[]} found
 */
function showSearchedTable(id, options, found = []) {
    const isFiltered = found.length > 0 && found.length < options.rows.length;
    const note =
        `The search matches ${formatCount(found.length)} of ${formatCount(options.rows.length)}.`;
    byId(id).replaceChildren(
        element('p', {class: 'note'}, isFiltered ? note : ''),
        new Table(isFiltered ? {...options, rows: found} : options).element);
}

/** @template Row */
class Table {
    /** @param {TableOptions<Row>} options */
    constructor(options) {
        this.options = options;
        this.rows = options.rows;
        this.pageSize = options.pageSize || ROWS_PER_PAGE;
        this.first = 0;
        this.sortedBy = options.columns[options.sortBy];
        this.isAscending = Boolean(this.sortedBy.isText);
        this.headers = options.columns.map((column) => this.makeHeader(column));
        this.body = element('tbody');
        this.foot = element('tfoot');
        this.range = element('span', {role: 'status'});
        this.previous = button('Previous', () => this.turnPage(-1));
        this.next = button('Next', () => this.turnPage(1));
        this.pager = element('div', {class: 'pager'}, this.range, this.previous, this.next);
        this.note = emptyNote(options.whenEmpty);

        const head = element('thead', {}, element('tr', {}, ...this.headers));
        const table = element('table', {'aria-label': options.label}, head, this.body, this.foot);
        this.scroller = element('div', {class: 'scroller'}, table);
        this.element = element('div', {class: 'table'}, this.scroller, this.note, this.pager);
        this.setRows(options.rows);
    }

    /** @param {Row[]} rows */
    setRows(rows) {
        const keys = rows.map(this.sortedBy.key);
        const sign = this.isAscending ? 1 : -1;
        const order = rows.map((_, index) => index);
        order.sort((a, b) => sign * (Number(keys[a] > keys[b]) - Number(keys[a] < keys[b])));
        this.rows = order.map((index) => rows[index]);
        this.first = 0;
        this.showPage();
    }

    /** @param {Column<Row>} column @param {boolean} isAscending */
    sortBy(column, isAscending) {
        this.sortedBy = column;
        this.isAscending = isAscending;
        this.setRows(this.rows);
    }

    /** @param {Column<Row>} column */
    makeHeader(column) {
        const sort = button(column.title, () => {
            const isAgain = column === this.sortedBy;
            this.sortBy(column, isAgain ? !this.isAscending : Boolean(column.isText));
        });
        sort.title = column.hint || '';
        return element('th', {scope: 'col', class: columnClass(column)}, sort);
    }

    /** @param {number} direction */
    turnPage(direction) {
        const first = this.first + direction * this.pageSize;
        if (first >= 0 && first < this.rows.length) {
            this.first = first;
            this.showPage();
        }
    }

    showPage() {
        const count = this.rows.length;
        const end = Math.min(this.first + this.pageSize, count);
        this.options.columns.forEach((column, index) => {
            const direction = this.isAscending ? 'ascending' : 'descending';
            const state = column === this.sortedBy ? direction : 'none';
            this.headers[index].setAttribute('aria-sort', state);
        });
        const page = this.rows.slice(this.first, end);
        this.body.replaceChildren(...page.map((row) => this.makeRow(row, page)));
        this.showSums([...this.rows.slice(0, this.first), ...this.rows.slice(end)]);
        this.range.textContent =
            `${formatCount(this.first + 1)}–${formatCount(end)} of ${formatCount(count)}`;
        // A button that is really disabled would drop the keyboard's focus on the last page.
        this.previous.setAttribute('aria-disabled', String(this.first === 0));
        this.next.setAttribute('aria-disabled', String(end === count));
        this.pager.hidden = count <= this.pageSize;
        this.scroller.hidden = count === 0;
        this.note.hidden = count > 0;
    }

    /** @param {Row[]} others The rows of the other pages. */
    showSums(others) {
        const columns = this.options.columns.slice(1);
        /** @type {(title: string, rows: Row[]) => HTMLElement} */
        const line = (title, rows) => element(
            'tr', {}, element('td', {class: 'text'}, title),
            ...columns.map(
                (column) =>
                    element('td', {class: columnClass(column)}, column.total?.(rows) || '')));
        this.foot.replaceChildren();
        if (others.length > 0)
            this.foot.append(line(countOf(others.length, 'other'), others));
        this.foot.append(line('Total', this.rows));
        this.foot.hidden = this.rows.length <= 1 || !columns.some(({total}) => total);
    }

    /** @param {Row} row @param {Row[]} page */
    makeRow(row, page) {
        const cells = this.options.columns.map(
            (column) => element('td', {class: columnClass(column)}, column.cell(row, page)));
        const line = element('tr', {class: 'row'}, ...cells);
        const details = this.options.details;
        if (details)
            this.makeExpandable(line, () => details(row));
        return line;
    }

    /** @param {HTMLTableRowElement} line @param {() => Content} makeDetails */
    makeExpandable(line, makeDetails) {
        // The text of a real button cannot be selected.
        const attributes = {class: 'opener', role: 'button', tabindex: 0, 'aria-expanded': 'false'};
        const opener = element('span', attributes, ...line.cells[0].childNodes);
        line.cells[0].append(opener);
        line.classList.add('expandable');
        const cell = element('td', {colspan: line.cells.length});
        const details = element('tr', {class: 'details'}, cell);
        const setOpen = (/** @type {boolean} */ isOpen) => {
            opener.setAttribute('aria-expanded', String(isOpen));
            if (!cell.hasChildNodes())
                cell.append(makeDetails());
            if (isOpen)
                line.after(details);
            else
                details.remove();
        };
        const toggle = () => setOpen(!details.isConnected);
        bindSingleClick(line, opener, toggle);
        bindKeys(opener, {
            Enter: toggle,
            ' ': toggle,
            ArrowRight: () => setOpen(true),
            ArrowLeft: () => setOpen(false),
            ArrowDown: () => this.moveFocus(opener, 1),
            ArrowUp: () => this.moveFocus(opener, -1),
        });
    }

    /**
     * To the next row up or down, turning the page if need be.
     * @param {HTMLElement} from
     * @param {number} direction
     */
    moveFocus(from, direction) {
        /** @type {() => HTMLElement[]} */
        const openers = () =>
            Array.from(this.body.querySelectorAll(':scope > .row > td > .opener'));
        const target = this.first + openers().indexOf(from) + direction;
        if (target < 0 || target >= this.rows.length)
            return;
        if (target < this.first || target >= this.first + this.pageSize)
            this.turnPage(direction);
        openers()[target - this.first].focus();
    }
}
