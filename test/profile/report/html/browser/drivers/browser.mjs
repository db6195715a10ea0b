// What a user does in a browser, by real mouse and keyboard events, whichever browser it is.

import {setTimeout} from 'node:timers/promises';
import {pathToFileURL} from 'node:url';

const POLL_MILLISECONDS = 10;

/**
 * @typedef {{x: number, y: number}} Point
 * @typedef {{width: number, height: number}} Display
 * @typedef {object} Driver
 * @property {string[]} complaints Exceptions, console errors and requests for anything but the
 * page.
 * @property {(url: string, display: Display) => Promise<void>} open In a new tab, on a dark
 * desktop.
 * @property {() => Promise<void>} reload
 * @property {(expression: string) => Promise<string>} evaluate
 * @property {(steps: (Point | 'down' | 'up')[]) => Promise<void>} mouse
 * @property {(keys: string[]) => Promise<void>} keyboard
 * @property {() => Promise<void>} close
 */

export class Browser {
    /** @param {Driver} driver */
    constructor(driver) {
        this.driver = driver;
        this.path = '';
    }

    /** @param {string} path @param {string} fragment @param {Partial<Display>} display */
    open(path, fragment = '', {width = 1280, height = 900} = {}) {
        this.path = path;
        const url = pathToFileURL(path);
        url.hash = fragment;
        return this.driver.open(url.href, {width, height});
    }

    reload() {
        return this.driver.reload();
    }

    /** @returns {Promise<string>} The URL's fragment. */
    address() {
        return this.run(() => location.hash.slice(1));
    }

    /** @param {number} steps Negative for Back. */
    async go(steps) {
        const before = await this.address();
        await this.run((count) => history.go(count), steps);
        while (await this.address() === before)
            await setTimeout(POLL_MILLISECONDS);
    }

    /**
     * Runs a function in the page.
     * @param {(...values: any[]) => any} action
     * @param {any[]} values
     */
    async run(action, ...values) {
        const call = `(${action})(...${JSON.stringify(values)})`;
        return JSON.parse(await this.driver.evaluate(`JSON.stringify({value: ${call}})`)).value;
    }

    /**
     * The text of each visible match, with white space evened out.
     * @param {string} selector
     * @returns {Promise<string[]>}
     */
    texts(selector) {
        return this.run(
            (query) => [...document.querySelectorAll(query)]
                           .filter((each) => each.checkVisibility())
                           .map((each) => each.innerText.replace(/\s+/g, ' ').trim()),
            selector);
    }

    /** @param {string} selector */
    async text(selector) {
        return (await this.texts(selector)).join(' ');
    }

    /**
     * Scrolls to a place in an element.
     * @param {string} selector
     * @param {number} across A share of its width.
     * @param {number} [down] Pixels; by default the middle.
     */
    async find(selector, across = 0.5, down) {
        const box = await this.run((query) => {
            const target = document.querySelector(query);
            target.scrollIntoView({block: 'center'});
            return target.getBoundingClientRect().toJSON();
        }, selector);
        const [x, y] = [box.x + across * box.width, box.y + (down || box.height / 2)];
        return {x: Math.round(x), y: Math.round(y)};
    }

    /** @param {Parameters<Browser['find']>} place */
    async hover(...place) {
        await this.driver.mouse([await this.find(...place)]);
    }

    /** @param {Parameters<Browser['find']>} place */
    async click(...place) {
        await this.driver.mouse([await this.find(...place), 'down', 'up']);
        await this.settle();
    }

    /** @param {Parameters<Browser['find']>} place */
    async doubleClick(...place) {
        await this.clickTimes(2, ...place);
    }

    /** @param {number} count @param {Parameters<Browser['find']>} place */
    async clickTimes(count, ...place) {
        await this.driver.mouse(
            [await this.find(...place), ...Array(count).fill(['down', 'up']).flat()]);
        await this.settle();
    }

    /** Until no row waits to see whether a click is a double one. */
    async settle() {
        while (await this.run(() => document.querySelector('[aria-busy]') !== null))
            await setTimeout(POLL_MILLISECONDS);
    }

    /**
     * Stops the page's clock, so that only the test decides what is a pause.
     * @param {number} seconds
     */
    setClock(seconds) {
        return this.run(
            (now) => Object.assign(performance, {now: () => now * 1000}) && true, seconds);
    }

    /** @param {string} selector */
    async dragAcross(selector) {
        const [left, right] = [await this.find(selector, 0.01), await this.find(selector, 0.99)];
        await this.driver.mouse([left, 'down', await this.find(selector), right, 'up']);
    }

    /** @param {string[]} keys Characters, or names such as ArrowDown. */
    press(...keys) {
        return this.driver.keyboard(keys);
    }

    /**
     * Presses Tab until the focus is on a match.
     * @param {string} selector
     */
    async tabTo(selector) {
        const mostStops = 200;
        for (let stop = 0; stop < mostStops; stop++) {
            await this.press('Tab');
            if (await this.run(
                    (query) => document.querySelector(`:is(${query}):focus`) !== null, selector))
                return;
        }
        throw new Error(`Tab never reaches ${selector}`);
    }
}
