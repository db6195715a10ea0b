// One browser for all the tests, and the ways in which they read the page.

import assert from 'node:assert/strict';
import process from 'node:process';
import {test} from 'node:test';

import {Browser} from './drivers/browser.mjs';
import {Chromium} from './drivers/chromium.mjs';
import {Firefox} from './drivers/firefox.mjs';

export const ROW_HEIGHT = 20;
export const PHONE = {
    width: 390,
    height: 844
};
export const browser = new Browser(process.argv[2] === 'firefox' ? new Firefox() : new Chromium());

/**
 * A test that starts on a fresh copy of an example's page, and fails if the page throws, logs an
 * error or loads anything.
 * @param {string} name
 * @param {string} example Its name, and perhaps a fragment.
 * @param {() => Promise<void>} body
 * @param {Parameters<Browser['open']>[2]} screen
 */
export async function pageTest(name, example, body, screen = {}) {
    await test(name, async () => {
        const [page, fragment] = example.split('#');
        await browser.open(`${process.env.PAGES}/${page}.html`, fragment, screen);
        await browser.setClock(0);
        await body().finally(() => browser.run(() => localStorage.clear()));
        assert.deepEqual(browser.driver.complaints.splice(0), []);
    });
}

/** @param {string} selector @param {string | RegExp} expected */
export async function expectText(selector, expected) {
    const text = await browser.text(selector);
    if (expected instanceof RegExp)
        assert.match(text, expected);
    else
        assert.equal(text, expected);
}

/** @param {string} section */
export function rowNames(section) {
    return browser.texts(`${section} .opener code`);
}

/** @param {string} value Of a radio button. */
export function choose(value) {
    return browser.click(`input[value="${value}"]`);
}

/** @param {number} across @param {number} depth @returns {[string, number, number]} */
export function boxAt(across, depth) {
    return ['#flame-canvas', across, (depth + 0.5) * ROW_HEIGHT];
}

/** @param {string} name @param {RegExp} [figures] */
export async function expectBox(name, figures = /./) {
    await expectText('#flame-name code', name);
    await expectText('#flame-figures', figures);
}

/** @param {string[]} names */
export async function expectRows(...names) {
    assert.deepEqual(await rowNames('#sites'), names);
}

export async function expectNoBrokenFigure() {
    assert.doesNotMatch(await browser.text('main'), /NaN|undefined|Infinity|null/);
}
