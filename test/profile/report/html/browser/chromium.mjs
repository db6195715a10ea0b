// Drives headless Chromium through its DevTools pipe, with real mouse and keyboard events.

import {spawn} from 'node:child_process';
import {once} from 'node:events';
import {mkdtempSync, rmSync} from 'node:fs';
import {tmpdir} from 'node:os';
import process from 'node:process';
import {pathToFileURL} from 'node:url';

const FLAGS = [
    '--headless',
    '--remote-debugging-pipe',
    '--disable-gpu',
    '--disable-quic',
    '--no-first-run',
    '--disable-background-networking',
    '--disable-component-update',
    '--disable-sync',
    '--host-resolver-rules=MAP * ~NOTFOUND',
    // Chromium refuses to start as root with its sandbox.
    ...(process.getuid() === 0 ? ['--no-sandbox'] : []),
];

/** @type {Record<string, number>} */
const KEY_CODES = {
    Backspace: 8,
    Tab: 9,
    Enter: 13,
    Escape: 27,
    End: 35,
    Home: 36,
    ArrowLeft: 37,
    ArrowUp: 38,
    ArrowRight: 39,
    ArrowDown: 40
};

export class Browser {
    constructor() {
        this.profile = mkdtempSync(`${tmpdir()}/profalloc-chromium-`);
        this.child = spawn(
            process.env.CHROMIUM || 'chromium', [...FLAGS, `--user-data-dir=${this.profile}`],
            {stdio: ['ignore', 'ignore', 'ignore', 'pipe', 'pipe']});
        /** @type {Map<number | string, (message: any) => void>} By request id, or by event name. */
        this.waiting = new Map();
        /** @type {string[]} Exceptions, console errors and requests for anything but the page. */
        this.complaints = [];
        this.lastId = 0;
        /** @type {string | undefined} */
        this.session = undefined;
        let unread = '';
        this.child.stdio[4].setEncoding('utf8').on('data', (/** @type {string} */ text) => {
            const messages = (unread + text).split('\0');
            unread = messages.pop() || '';
            messages.forEach((message) => this.receive(JSON.parse(message)));
        });
    }

    /** @param {any} message */
    receive(message) {
        const {id, method, params} = message;
        const isRequest = method === 'Network.requestWillBeSent' && params.type !== 'Document';
        const isError = method === 'Log.entryAdded' && params.entry.level === 'error';
        if (isRequest || isError || method === 'Runtime.exceptionThrown')
            this.complaints.push(JSON.stringify(params));
        const resolve = this.waiting.get(id || method);
        this.waiting.delete(id || method);
        if (resolve)
            resolve(message);
    }

    /** @param {string} method @param {object} params @returns {Promise<any>} */
    async send(method, params = {}) {
        const id = ++this.lastId;
        this.child.stdio[3].write(
            `${JSON.stringify({id, method, params, sessionId: this.session})}\0`);
        const {result, error} = await new Promise((resolve) => this.waiting.set(id, resolve));
        if (error)
            throw new Error(`${method}: ${error.message}`);
        return result;
    }

    /** @param {string} path @param {{width?: number, height?: number, scheme?: string}} screen */
    async open(path, {width = 1280, height = 900, scheme = 'light'} = {}) {
        if (!this.session) {
            const {targetId} = await this.send('Target.createTarget', {url: 'about:blank'});
            this.session =
                (await this.send('Target.attachToTarget', {targetId, flatten: true})).sessionId;
            for (const domain of ['Page', 'Runtime', 'Log', 'Network'])
                await this.send(`${domain}.enable`);
        }
        await this.resize(width, height);
        await this.send(
            'Emulation.setEmulatedMedia',
            {features: [{name: 'prefers-color-scheme', value: scheme}]});
        const loaded = new Promise((resolve) => this.waiting.set('Page.loadEventFired', resolve));
        // A new query each time, or the browser would restore the scroll position.
        await this.send('Page.navigate', {url: `${pathToFileURL(path)}?${this.lastId}`});
        await loaded;
    }

    /** @param {number} width @param {number} height */
    async resize(width, height) {
        await this.send(
            'Emulation.setDeviceMetricsOverride',
            {width, height, deviceScaleFactor: 1, mobile: false});
    }

    /**
     * Runs a function in the page.
     * @param {(...values: any[]) => any} action
     * @param {any[]} values
     */
    async run(action, ...values) {
        const {result, exceptionDetails} = await this.send('Runtime.evaluate', {
            expression: `(${action})(...${JSON.stringify(values)})`,
            returnByValue: true,
            awaitPromise: true,
        });
        if (exceptionDetails)
            throw new Error(result.description);
        return result.value;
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
     * @param {string} selector
     * @param {number} across A share of its width.
     * @param {number} [down] Pixels; by default the middle.
     */
    async hover(selector, across = 0.5, down) {
        const box = await this.run((query) => {
            const target = document.querySelector(query);
            target.scrollIntoView({block: 'center'});
            return target.getBoundingClientRect().toJSON();
        }, selector);
        const point = {x: box.x + across * box.width, y: box.y + (down || box.height / 2)};
        await this.send('Input.dispatchMouseEvent', {type: 'mouseMoved', ...point});
        return point;
    }

    /** @param {Parameters<Browser['hover']>} place */
    async click(...place) {
        const point = await this.hover(...place);
        for (const type of ['mousePressed', 'mouseReleased'])
            await this.send(
                'Input.dispatchMouseEvent', {type, ...point, button: 'left', clickCount: 1});
    }

    /** @param {string[]} keys Characters, or names such as ArrowDown. */
    async press(...keys) {
        for (const key of keys) {
            const text = key === 'Enter' ? '\r' : key.length === 1 ? key : '';
            const event = {key, windowsVirtualKeyCode: KEY_CODES[key]};
            await this.send('Input.dispatchKeyEvent', {type: 'keyDown', text, ...event});
            await this.send('Input.dispatchKeyEvent', {type: 'keyUp', ...event});
        }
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

    async close() {
        // Chromium leaves when its pipe closes.
        this.child.stdio[3].end();
        await once(this.child, 'exit');
        rmSync(this.profile, {recursive: true, force: true, maxRetries: 10});
    }
}
