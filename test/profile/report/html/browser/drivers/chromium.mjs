// Drives headless Chromium through its DevTools pipe.

import {spawn} from 'node:child_process';
import {once} from 'node:events';
import {mkdtempSync, rmSync} from 'node:fs';
import {tmpdir} from 'node:os';
import process from 'node:process';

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

export class Chromium {
    constructor() {
        this.profile = mkdtempSync(`${tmpdir()}/profalloc-chromium-`);
        this.child = spawn(
            process.env.CHROMIUM || 'chromium', [...FLAGS, `--user-data-dir=${this.profile}`],
            {stdio: ['ignore', 'ignore', 'ignore', 'pipe', 'pipe']});
        /** @type {Map<number | string, (message: any) => void>} By request id, or by event name. */
        this.waiting = new Map();
        /** @type {string[]} */
        this.complaints = [];
        this.lastId = 0;
        /** @type {string | undefined} */
        this.session = undefined;
        this.tab = '';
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

    /** @param {string} url @param {import('./browser.mjs').Display} display */
    async open(url, {width, height}) {
        this.session = undefined;
        const {targetId} = await this.send('Target.createTarget', {url: 'about:blank'});
        if (this.tab)
            await this.send('Target.closeTarget', {targetId: this.tab});
        this.tab = targetId;
        this.session =
            (await this.send('Target.attachToTarget', {targetId, flatten: true})).sessionId;
        for (const domain of ['Page', 'Runtime', 'Log', 'Network'])
            await this.send(`${domain}.enable`);
        await this.send(
            'Emulation.setDeviceMetricsOverride',
            {width, height, deviceScaleFactor: 1, mobile: false});
        await this.send(
            'Emulation.setEmulatedMedia',
            {features: [{name: 'prefers-color-scheme', value: 'dark'}]});
        await this.load('Page.navigate', {url});
    }

    reload() {
        return this.load('Page.reload', {});
    }

    /** @param {string} method @param {object} params */
    async load(method, params) {
        const loaded = new Promise((resolve) => this.waiting.set('Page.loadEventFired', resolve));
        await this.send(method, params);
        await loaded;
    }

    /** @param {string} expression */
    async evaluate(expression) {
        const {result, exceptionDetails} = await this.send('Runtime.evaluate', {expression});
        if (exceptionDetails)
            throw new Error(result.description);
        return result.value;
    }

    /** @param {(import('./browser.mjs').Point | 'down' | 'up')[]} steps */
    async mouse(steps) {
        let [point, button, clickCount] = [{}, 'none', 0];
        for (const step of steps) {
            if (step === 'down')
                [button, clickCount] = ['left', clickCount + 1];
            else if (step !== 'up')
                point = step;
            const type = step === 'down' ? 'mousePressed' :
                step === 'up'            ? 'mouseReleased' :
                                           'mouseMoved';
            await this.send('Input.dispatchMouseEvent', {type, ...point, button, clickCount});
        }
    }

    /** @param {string[]} keys */
    async keyboard(keys) {
        for (const key of keys) {
            const text = key === 'Enter' ? '\r' : key.length === 1 ? key : '';
            const event = {key, windowsVirtualKeyCode: KEY_CODES[key]};
            await this.send('Input.dispatchKeyEvent', {type: 'keyDown', text, ...event});
            await this.send('Input.dispatchKeyEvent', {type: 'keyUp', ...event});
        }
    }

    async close() {
        // Chromium leaves when its pipe closes.
        this.child.stdio[3].end();
        await once(this.child, 'exit');
        rmSync(this.profile, {recursive: true, force: true, maxRetries: 10});
    }
}
