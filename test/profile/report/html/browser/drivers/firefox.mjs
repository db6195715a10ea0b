// Drives headless Firefox through WebDriver BiDi, on a loopback port of its own choosing.

import {spawn} from 'node:child_process';
import {once} from 'node:events';
import {mkdtempSync, rmSync, writeFileSync} from 'node:fs';
import {createRequire} from 'node:module';
import {tmpdir} from 'node:os';
import process from 'node:process';

const PREFERENCES = {
    'network.dns.disabled': true,
    'network.proxy.type': 0,
    'network.captive-portal-service.enabled': false,
    'network.connectivity-service.enabled': false,
    'ui.systemUsesDarkTheme': 1,
    'layout.css.prefers-color-scheme.content-override': 0,
};

/** @type {Record<string, string>} */
const KEY_VALUES = {
    Backspace: '\ue003',
    Tab: '\ue004',
    Enter: '\ue006',
    Escape: '\ue00c',
    End: '\ue010',
    Home: '\ue011',
    ArrowLeft: '\ue012',
    ArrowUp: '\ue013',
    ArrowRight: '\ue014',
    ArrowDown: '\ue015'
};

export class Firefox {
    constructor() {
        this.profile = mkdtempSync(`${tmpdir()}/profalloc-firefox-`);
        const lines =
            Object.entries(PREFERENCES).map(([name, value]) => `user_pref("${name}", ${value});`);
        writeFileSync(`${this.profile}/user.js`, lines.join('\n'));
        this.child = spawn(
            process.env.FIREFOX || 'firefox-esr',
            ['--headless', '--no-remote', '--remote-debugging-port=0', '--profile', this.profile],
            {stdio: ['ignore', 'ignore', 'pipe'], env: {...process.env, HOME: this.profile}});
        /** @type {Map<number, (message: any) => void>} By request id. */
        this.waiting = new Map();
        /** @type {string[]} */
        this.complaints = [];
        this.lastId = 0;
        this.context = '';
        /** @type {any} */
        this.socket = null;
        this.connected = this.connect();
    }

    async connect() {
        let said = '';
        const address = await new Promise((resolve, reject) => {
            this.child.on('exit', () => reject(new Error(`Firefox ended: ${said}`)));
            this.child.stderr.setEncoding('utf8').on('data', (/** @type {string} */ text) => {
                const found = /listening on (ws:\S+)\s/.exec(said += text);
                if (found)
                    resolve(found[1]);
            });
        });
        const Socket = createRequire(import.meta.url)('ws');
        this.socket = new Socket(`${address}/session`);
        this.socket.on('message', (/** @type {any} */ text) => this.receive(JSON.parse(text)));
        await once(this.socket, 'open');
        await this.send('session.new', {capabilities: {}});
        await this.send(
            'session.subscribe', {events: ['log.entryAdded', 'network.beforeRequestSent']});
    }

    /** @param {any} message */
    receive(message) {
        const {id, method, params} = message;
        const isRequest = method === 'network.beforeRequestSent' &&
            params.context === this.context && !params.navigation &&
            !params.request.url.startsWith('data:');
        if (isRequest || (method === 'log.entryAdded' && params.level === 'error'))
            this.complaints.push(JSON.stringify(params));
        const resolve = this.waiting.get(id);
        this.waiting.delete(id);
        if (resolve)
            resolve(message);
    }

    /** @param {string} method @param {object} params @returns {Promise<any>} */
    async send(method, params) {
        const id = ++this.lastId;
        this.socket.send(JSON.stringify({id, method, params}));
        const {result, error, message} =
            await new Promise((resolve) => this.waiting.set(id, resolve));
        if (error)
            throw new Error(`${method}: ${message}`);
        return result;
    }

    /** @param {string} url @param {import('./browser.mjs').Display} viewport */
    async open(url, viewport) {
        await this.connected;
        const {context} = await this.send('browsingContext.create', {type: 'tab'});
        if (this.context)
            await this.send('browsingContext.close', {context: this.context});
        this.context = context;
        await this.send('browsingContext.setViewport', {context, viewport});
        await this.send('browsingContext.navigate', {context, url, wait: 'complete'});
    }

    reload() {
        return this.send('browsingContext.reload', {context: this.context, wait: 'complete'});
    }

    /** @param {string} expression */
    async evaluate(expression) {
        const {result, exceptionDetails} = await this.send(
            'script.evaluate', {expression, target: {context: this.context}, awaitPromise: false});
        if (exceptionDetails)
            throw new Error(exceptionDetails.text);
        return result.value;
    }

    /** @param {'pointer' | 'key'} type @param {object[]} actions */
    async perform(type, actions) {
        const context = this.context;
        await this.send('input.performActions', {context, actions: [{type, id: type, actions}]});
        // This also keeps the next click from counting as a double one.
        await this.send('input.releaseActions', {context});
    }

    /** @param {(import('./browser.mjs').Point | 'down' | 'up')[]} steps */
    mouse(steps) {
        const types = {down: 'pointerDown', up: 'pointerUp'};
        return this.perform(
            'pointer',
            steps.map(
                (step) => typeof step === 'string' ? {type: types[step], button: 0} :
                                                     {type: 'pointerMove', ...step}));
    }

    /** @param {string[]} keys */
    keyboard(keys) {
        const values = keys.map((key) => KEY_VALUES[key] || key);
        return this.perform(
            'key', values.flatMap((value) => [{type: 'keyDown', value}, {type: 'keyUp', value}]));
    }

    async close() {
        this.child.kill();
        await once(this.child, 'close');
        rmSync(this.profile, {recursive: true, force: true, maxRetries: 10});
    }
}
